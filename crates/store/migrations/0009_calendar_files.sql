ALTER TABLE calendar_rows
    -- Its date and time of day as they were written, counted as if in UTC.
    ADD local_ms bigint,
    -- The same for the rows that last came in one file, and higher for a later file.
    ADD sending  bigint NOT NULL DEFAULT 0;
