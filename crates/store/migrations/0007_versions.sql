ALTER TABLE workspaces ADD version integer NOT NULL DEFAULT 1;

-- `title` and `words` are those of the edited text, for lists.
ALTER TABLE feedback
    ADD run   integer NOT NULL DEFAULT 0,
    ADD title text,
    ADD words integer;
UPDATE feedback f SET run = j.run FROM jobs j WHERE j.id = f.job_id AND j.run > 0;
UPDATE feedback SET title = substring(edited FROM '^# ([^\n]+)') WHERE edited <> '';

-- An editor's last word on each job. A retry ends any, and an edit ends an approval.
CREATE OR REPLACE VIEW verdicts AS
    SELECT f.workspace, f.job_id,
           CASE WHEN f.is_revision THEN 'revised' WHEN f.approved THEN 'approved' ELSE 'rejected' END AS verdict
    FROM feedback f JOIN jobs j ON j.id = f.job_id AND j.run = f.run
    WHERE (f.approved IS NOT NULL OR f.is_revision) AND NOT EXISTS (
        SELECT FROM feedback later WHERE later.job_id = f.job_id AND later.id > f.id
            AND (later.approved IS NOT NULL OR later.is_revision OR f.approved AND later.edited <> ''));

-- Each job's version, which a retry, an edit or a verdict raises, and its latest edit.
CREATE VIEW job_versions AS
    SELECT j.id AS job_id,
           1 + j.run + (SELECT count(*) FROM feedback
                        WHERE job_id = j.id AND (edited <> '' OR approved IS NOT NULL OR is_revision))::integer AS version,
           coalesce(e.id, 0) AS edit, coalesce(e.edited, '') AS edited, e.title, e.words
    FROM jobs j LEFT JOIN LATERAL (
        SELECT id, edited, title, words FROM feedback WHERE job_id = j.id AND edited <> '' ORDER BY id DESC LIMIT 1) AS e ON true;

-- The feedback whose text the summary is of; 0 for the job's own.
ALTER TABLE archive ADD edit bigint NOT NULL DEFAULT 0;

ALTER TABLE deliveries
    -- The job's, at the event.
    ADD version  integer NOT NULL DEFAULT 1,
    -- The text that was approved; empty for the job's own.
    ADD edited   text NOT NULL DEFAULT '',
    -- Until then an attempt may be under way, and the job's later events wait.
    ADD lease_ms bigint NOT NULL DEFAULT 0;
UPDATE deliveries SET version = 1 + run WHERE run > 0;

-- An approval's id ends with that of its feedback.
UPDATE deliveries d SET (version, edited) = (
    SELECT 1 + d.run + count(*) FILTER (WHERE edited <> '' OR approved IS NOT NULL OR is_revision),
           coalesce((array_agg(edited ORDER BY id DESC) FILTER (WHERE edited <> ''))[1], '')
    FROM feedback f WHERE f.job_id = d.job_id AND f.id <= substring(d.id FROM '_a([0-9]+)$')::bigint)
WHERE event = 'job.approved';

UPDATE deliveries d SET status = 'superseded', detail = ''
WHERE status <> 'delivered' AND (
    EXISTS (SELECT FROM deliveries WHERE job_id = d.job_id AND target = d.target AND (run, version) > (d.run, d.version))
    OR EXISTS (SELECT FROM verdicts WHERE job_id = d.job_id AND verdict = 'rejected'));
