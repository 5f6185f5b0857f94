-- The memory service's. The vectors of experiences, archived jobs and passages are in `vectors`.

CREATE TABLE consolidations (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace text NOT NULL REFERENCES workspaces,
    ran_at    timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX consolidations_by_time ON consolidations (workspace, ran_at);

CREATE TABLE experiences (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace     text NOT NULL REFERENCES workspaces,
    situation     text NOT NULL,
    channel       text NOT NULL,
    audience      text NOT NULL,
    tone          text NOT NULL,
    intent        text NOT NULL,
    problem       text NOT NULL,
    handling      text NOT NULL,
    result        text NOT NULL,
    lesson        text NOT NULL,
    negative      boolean NOT NULL,
    author        text NOT NULL,
    count         integer NOT NULL,
    helped        integer NOT NULL,
    hurt          integer NOT NULL,
    baseline      double precision,
    status        text NOT NULL,
    reason        text NOT NULL,
    -- The situation as this embedder reads it, after a byte that gives the format.
    facets        bytea NOT NULL,
    embedder      text NOT NULL,
    -- Tells a replica whether its copy of the wording is current.
    digest        bigint GENERATED ALWAYS AS
        (hashtextextended(lesson || '|' || problem || negative::text || author || embedder || encode(facets, 'hex'), 0)) STORED,
    -- The job whose brief is the situation.
    job_id        text COLLATE "C",
    replaced_by   bigint,
    consolidation bigint REFERENCES consolidations,
    -- A person undid its retirement, so consolidation leaves it alone.
    restored      boolean NOT NULL DEFAULT false,
    created_at    timestamptz NOT NULL,
    seen_at       timestamptz NOT NULL,
    recalled_at   timestamptz
);
CREATE INDEX experiences_by_workspace ON experiences (workspace, id);
CREATE INDEX experiences_by_lesson ON experiences USING hash (lesson);

-- One row for each job that `remember` has counted, with the record that holds its lesson.
CREATE TABLE remembered (
    workspace     text NOT NULL,
    job_id        text COLLATE "C" PRIMARY KEY,
    experience_id bigint REFERENCES experiences ON DELETE SET NULL
);
CREATE INDEX remembered_by_experience ON remembered (experience_id);

-- It holds nothing of any workspace.
CREATE TABLE calibrations (
    embedder text PRIMARY KEY,
    document text NOT NULL
);

-- `texts` are the entries as a prompt shows them.
CREATE TABLE notes (
    workspace text NOT NULL REFERENCES workspaces,
    book      text NOT NULL,
    titles    text[] NOT NULL DEFAULT '{}',
    bodies    text[] NOT NULL DEFAULT '{}',
    texts     text[] NOT NULL DEFAULT '{}',
    PRIMARY KEY (workspace, book)
);

CREATE TABLE patterns (
    workspace text NOT NULL REFERENCES workspaces,
    kind      text NOT NULL,
    subject   text NOT NULL,
    choice    text NOT NULL,
    detail    text NOT NULL,
    count     integer NOT NULL DEFAULT 1,
    passed    integer NOT NULL DEFAULT 0,
    score     double precision NOT NULL DEFAULT 0,
    seen_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace, kind, subject, choice)
);

-- A job's summary, as of its checkpoint at `position`, which is null once `remember` has run.
CREATE TABLE archive (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace text NOT NULL REFERENCES workspaces,
    job_id    text COLLATE "C" NOT NULL UNIQUE,
    position  integer,
    summary   text NOT NULL,
    terms     text[] COLLATE "C" NOT NULL
) WITH (toast_tuple_target = 8160);
CREATE INDEX archive_by_term ON archive USING gin (terms);

CREATE TABLE documents (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace text NOT NULL REFERENCES workspaces,
    name      text COLLATE "C" NOT NULL,
    title     text NOT NULL,
    hash      text NOT NULL,
    passages  integer NOT NULL,
    read_on   text NOT NULL,
    UNIQUE (workspace, name)
);

-- A passage belongs to a library document, or was gathered by a job.
CREATE TABLE passages (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace   text NOT NULL,
    document_id bigint REFERENCES documents,
    job_id      text COLLATE "C",
    source      text NOT NULL,
    -- For a gathered one, the hash of the upload that it came from; empty for a web page.
    version     text NOT NULL,
    title       text NOT NULL,
    heading     text NOT NULL,
    text        text NOT NULL,
    read_on     text NOT NULL,
    terms       text[] NOT NULL,
    CHECK ((document_id IS NULL) <> (job_id IS NULL))
);
CREATE INDEX passages_by_workspace ON passages (workspace, id);
CREATE INDEX passages_by_document ON passages (document_id);
CREATE INDEX passages_by_term ON passages USING gin (terms);
CREATE UNIQUE INDEX gathered_once ON passages (workspace, md5(source), md5(text)) WHERE job_id IS NOT NULL;
