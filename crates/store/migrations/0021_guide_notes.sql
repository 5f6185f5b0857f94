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

-- Feedback that the model failed to read. From the fourth failure the wait doubles, in case it never can.
ALTER TABLE feedback RENAME edit_is_unread TO is_unread;
ALTER TABLE feedback
    ADD comment_is_unread boolean NOT NULL DEFAULT false,
    ADD failed_readings   integer NOT NULL DEFAULT 0,
    ADD read_again_at     timestamptz NOT NULL DEFAULT '-infinity';

-- The lessons that nothing has contradicted, in themselves or in the record that they were merged into.
CREATE VIEW standing_lessons AS
SELECT workspace, id, lesson FROM experiences own
WHERE status <> 'superseded'
  AND NOT EXISTS (SELECT FROM experiences WHERE id = own.replaced_by AND status = 'superseded');

-- A rule now goes with its lesson. One whose lesson went earlier stays as it was stored.
UPDATE playbooks SET lessons = ARRAY(SELECT id FROM standing_lessons WHERE id = ANY(lessons))
WHERE origin = 'trial';
