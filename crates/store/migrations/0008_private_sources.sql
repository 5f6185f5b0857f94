-- A file belongs to the job that it was given to, so what was kept of one for other jobs goes.

-- A first checkpoint names a URL, or the blob of an upload, only if the job was given it.
CREATE TEMPORARY TABLE supplied AS
    SELECT job_id FROM checkpoints c
    WHERE position = 0 AND (position('://'::bytea IN body) > 0
        OR EXISTS (SELECT FROM blobs WHERE owner = c.job_id AND position(convert_to(hash, 'UTF8') IN c.body) > 0));

-- Its vectors are erased in sequence, which is how an index learns of it.
WITH erased AS (DELETE FROM passages
                WHERE job_id IS NOT NULL AND (version <> '' OR source NOT LIKE 'http%://%' OR job_id IN (SELECT job_id FROM supplied))
                RETURNING workspace, id),
     doomed AS (SELECT v.workspace, item, row_number() OVER (PARTITION BY v.workspace) AS n
                FROM erased JOIN vectors v ON v.workspace = erased.workspace COLLATE "C" AND space = 'passage' AND item = erased.id
                WHERE vector IS NOT NULL),
     head AS (UPDATE vector_heads h SET sequence = sequence + counted.n
              FROM (SELECT workspace, max(n) AS n FROM doomed GROUP BY workspace) AS counted
              WHERE h.workspace = counted.workspace RETURNING h.workspace, sequence),
     stamped AS (INSERT INTO vector_writes (workspace, sequence) SELECT * FROM head)
UPDATE vectors v SET sequence = head.sequence + 1 - n, embedder = '', vector = NULL
FROM doomed JOIN head USING (workspace)
WHERE v.workspace = doomed.workspace AND space = 'passage' AND v.item = doomed.item;

-- Only uploads had one. Without it, a replica that is not yet upgraded can store none either.
ALTER TABLE passages DROP version;
-- A page that a search found on a private network.
ALTER TABLE passages ADD internal boolean NOT NULL DEFAULT false;

-- The judge's findings on such a job may retell its files, or those that it was lent.
INSERT INTO supplied SELECT job_id FROM outcomes WHERE citations > 0;
UPDATE outcomes SET faults = '{}' WHERE job_id IN (SELECT job_id FROM supplied);
-- Editors still see such a problem, but no prompt does. Of a job that is gone, nothing is known.
ALTER TABLE experiences ADD problem_is_private boolean NOT NULL DEFAULT false;
UPDATE experiences SET problem_is_private = true
WHERE author = 'model' AND problem <> '' AND job_id IS NOT NULL
  AND (job_id IN (SELECT job_id FROM supplied) OR job_id NOT IN (SELECT id FROM jobs));

DROP TABLE supplied;
