-- The notes that a style guide's facts became, so that they go when it does.
CREATE TABLE guide_notes (
    workspace text NOT NULL REFERENCES workspaces,
    guide     text NOT NULL,
    note      text NOT NULL,
    -- The notes whose place it took, which then come back.
    replaced  text[] NOT NULL,
    PRIMARY KEY (workspace, guide, note)
);

-- No job is shown what went wrong in another.
ALTER TABLE experiences DROP problem_is_private;

-- A rule now goes with its lesson. One whose lesson went earlier stays as it was stored.
UPDATE playbooks SET lessons = ARRAY(
    SELECT id FROM experiences WHERE id = ANY(lessons) AND status <> 'superseded')
WHERE origin = 'trial';
