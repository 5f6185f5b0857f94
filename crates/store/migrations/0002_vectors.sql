-- The memory service's vectors. Indexes copy them, and catch up by `sequence`.
CREATE TABLE vectors (
    workspace text COLLATE "C" NOT NULL,
    space     text COLLATE "C" NOT NULL,
    item      bigint NOT NULL,
    -- Of the row's last change: unique in the workspace, and rising in commit order.
    sequence  bigint NOT NULL,
    embedder  text COLLATE "C" NOT NULL,
    -- Little-endian f32. Null once removed: the row stays, so that indexes learn of it.
    vector    bytea,
    dimension integer GENERATED ALWAYS AS (length(vector) / 4) STORED,
    PRIMARY KEY (workspace, space, item)
);
-- Kept in the row where it fits, which saves a look-up for each vector read.
ALTER TABLE vectors ALTER vector SET STORAGE MAIN;
CREATE INDEX vectors_by_sequence ON vectors (workspace, space, sequence);
CREATE INDEX vectors_by_kind ON vectors (workspace, space, embedder, dimension) WHERE dimension IS NOT NULL;

-- The last sequence number given out. A writer holds the row's lock until it commits.
CREATE TABLE vector_heads (
    workspace text COLLATE "C" PRIMARY KEY REFERENCES workspaces,
    sequence  bigint NOT NULL
);

-- A database restored from a backup gives out sequence numbers again, but with other stamps.
-- By that an index can tell that what it copied no longer happened.
CREATE TABLE vector_writes (
    workspace text COLLATE "C" NOT NULL,
    sequence  bigint NOT NULL,
    stamp     bigint NOT NULL DEFAULT (random() * 9e15)::bigint,
    PRIMARY KEY (workspace, sequence)
);
