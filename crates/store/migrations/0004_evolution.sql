ALTER TABLE workspaces
    ADD learning       boolean NOT NULL DEFAULT true,
    ADD auto_trials    boolean NOT NULL DEFAULT true,
    ADD auto_promotion boolean NOT NULL DEFAULT true,
    ADD trial_tokens   bigint NOT NULL DEFAULT 1000000,
    -- The shipped playbook that this workspace's was last brought up to.
    ADD shipped        jsonb;
UPDATE workspaces SET shipped = (SELECT document FROM playbooks WHERE workspace = name ORDER BY version DESC LIMIT 1);

ALTER TABLE playbooks
    ADD change   text NOT NULL DEFAULT '',
    ADD reason   text NOT NULL DEFAULT '',
    ADD evidence text[] NOT NULL DEFAULT '{}',
    ADD trial    bigint UNIQUE,
    -- 'watched', 'kept' or 'rolled_back'.
    ADD status   text NOT NULL DEFAULT 'kept',
    -- The experiences that led to it. After a rollback, those that have yet to be retired.
    ADD lessons  bigint[] NOT NULL DEFAULT '{}',
    -- The keys of changes that it undid, which are not proposed again.
    ADD barred   text[] NOT NULL DEFAULT '{}';
CREATE INDEX playbooks_under_watch ON playbooks (workspace) WHERE status = 'watched';

ALTER TABLE jobs ADD trial boolean NOT NULL DEFAULT false;
CREATE INDEX jobs_of_trials ON jobs (workspace) WHERE trial;

ALTER TABLE experiences
    ADD scope  text NOT NULL DEFAULT '',
    ADD obeyed integer NOT NULL DEFAULT 0,
    ADD broken integer NOT NULL DEFAULT 0;
CREATE INDEX preferences ON experiences (workspace, seen_at) WHERE scope <> '' AND status = 'live';

-- How each live job went, written with its ending. Revisions have none.
CREATE TABLE outcomes (
    workspace    text NOT NULL,
    job_id       text COLLATE "C" PRIMARY KEY,
    version      integer NOT NULL,
    intent       text NOT NULL,
    kind         text NOT NULL,
    skill        text NOT NULL,
    brief_hash   text NOT NULL,
    -- NULL where an outage or a limit had a hand.
    merit        double precision,
    score        double precision,
    first_passed boolean NOT NULL,
    -- The gates that the first draft failed, and the advice on its other faults.
    gates        text[] NOT NULL,
    faults       text[] NOT NULL,
    signals      text[] NOT NULL,
    citations    integer NOT NULL,
    -- An inkloop.v1.Usage.
    usage        bytea NOT NULL,
    ended_at     timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX outcomes_by_time ON outcomes (workspace, ended_at);
CREATE INDEX outcomes_by_version ON outcomes (workspace, version, ended_at);

CREATE TABLE feedback (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace   text NOT NULL,
    job_id      text COLLATE "C" NOT NULL REFERENCES jobs ON DELETE CASCADE,
    rating      integer,
    approved    boolean,
    comment     text NOT NULL,
    -- The comment is a revision's instruction.
    is_revision boolean NOT NULL,
    edited      text NOT NULL,
    metrics     jsonb NOT NULL,
    suggestion  text NOT NULL,
    -- The experiences that it taught; NULL until it has been learned from.
    lessons     bigint[],
    created_at  timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX feedback_by_job ON feedback (job_id);
CREATE INDEX feedback_by_time ON feedback (workspace, created_at);
CREATE INDEX feedback_to_learn ON feedback (workspace, id) WHERE lessons IS NULL;

-- `voice` is an inkloop.v1.Voice.
CREATE TABLE voices (
    workspace text NOT NULL REFERENCES workspaces,
    channel   text NOT NULL,
    lang      text NOT NULL,
    voice     bytea NOT NULL,
    PRIMARY KEY (workspace, channel, lang)
);

CREATE TABLE trials (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace  text NOT NULL REFERENCES workspaces,
    status     text NOT NULL,
    verdict    text NOT NULL DEFAULT '',
    -- The version that the candidate `document` differs from, and runs against.
    base       integer NOT NULL,
    document   jsonb NOT NULL,
    keys       text[] NOT NULL,
    change     text NOT NULL,
    reason     text NOT NULL,
    evidence   text[] NOT NULL,
    lessons    bigint[] NOT NULL,
    -- The jobs that it was derived from, and those whose briefs it may run on.
    derived    text[] NOT NULL,
    kind       text NOT NULL,
    intent     text NOT NULL,
    -- It also wins if quality holds and cost falls.
    thrifty    boolean NOT NULL,
    -- A person asked for it, so it does not wait for a quiet moment.
    asked      boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX trials_by_workspace ON trials (workspace, id);
CREATE UNIQUE INDEX one_trial_runs ON trials (workspace) WHERE status = 'running';

-- Each array has the current version's figure, then the candidate's.
CREATE TABLE pairs (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace  text NOT NULL,
    trial      bigint NOT NULL REFERENCES trials,
    -- The job whose brief is run.
    source     text COLLATE "C" NOT NULL,
    brief_hash text NOT NULL,
    jobs       text[] NOT NULL,
    -- NULL until both have ended. `merits` is empty if an outage spoiled the pair.
    merits     double precision[],
    gates      integer[],
    tokens     bigint[],
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (trial, brief_hash)
);
