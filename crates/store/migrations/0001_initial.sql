CREATE TABLE workspaces (
    name         text PRIMARY KEY,
    daily_tokens bigint,
    daily_cost   double precision,
    -- An inkloop.v1.Rubric; NULL is the standard one.
    rubric       bytea,
    created_at   timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE playbooks (
    workspace  text NOT NULL REFERENCES workspaces,
    version    integer NOT NULL,
    -- 'shipped' for one that came with the binary.
    origin     text NOT NULL,
    document   jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace, version)
);

CREATE SEQUENCE admissions;

CREATE TABLE jobs (
    id              text COLLATE "C" PRIMARY KEY,
    workspace       text NOT NULL REFERENCES workspaces,
    idempotency_key text,
    admission       bigint NOT NULL DEFAULT nextval('admissions'),
    trace_id        text NOT NULL,
    -- Not set for a fork or revision of a part.
    series          text,
    status          text NOT NULL,
    open            boolean NOT NULL GENERATED ALWAYS AS (status IN ('queued', 'running')) STORED,
    run             integer NOT NULL DEFAULT 0,
    head_id         text NOT NULL,
    head_position   integer NOT NULL DEFAULT 0,
    created_at      timestamptz NOT NULL DEFAULT now(),
    moved_at        timestamptz NOT NULL DEFAULT now(),
    sweep_at        timestamptz NOT NULL DEFAULT now() + interval '5 seconds',
    UNIQUE (workspace, idempotency_key)
);
CREATE INDEX jobs_by_workspace ON jobs (workspace, id);
CREATE INDEX jobs_by_series ON jobs (workspace, series, id) WHERE series IS NOT NULL;
CREATE INDEX jobs_to_sweep ON jobs (sweep_at) WHERE open;

-- inkloop.v1.Checkpoint, and its Step alone for listing. Here and below, a row that fits a page
-- is left uncompressed.
CREATE TABLE checkpoints (
    workspace text NOT NULL,
    job_id    text COLLATE "C" NOT NULL,
    position  integer NOT NULL,
    step      bytea,
    body      bytea NOT NULL,
    PRIMARY KEY (job_id, position)
) WITH (toast_tuple_target = 8160);

-- Written once. `article` is an inkloop.v1.Article.
CREATE TABLE endings (
    workspace text NOT NULL,
    job_id    text COLLATE "C" NOT NULL REFERENCES jobs,
    run       integer NOT NULL,
    status    text NOT NULL,
    title     text NOT NULL,
    words     integer NOT NULL,
    article   bytea NOT NULL,
    ended_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (job_id, run)
) WITH (toast_tuple_target = 8160);

-- Runs of words in finished articles, each with the first job that had it.
CREATE TABLE fingerprints (
    workspace text COLLATE "C" NOT NULL,
    hash      bigint NOT NULL,
    job_id    text COLLATE "C" NOT NULL,
    -- The first job of those that forks and revisions came from.
    lineage   text COLLATE "C" NOT NULL,
    PRIMARY KEY (hash, workspace)
);

-- Words that a job asked of a model, and words that it got.
CREATE TABLE length_habits (
    workspace text NOT NULL,
    job_id    text COLLATE "C" PRIMARY KEY,
    model     text NOT NULL,
    lang      text NOT NULL,
    asked     integer NOT NULL,
    written   integer NOT NULL
);
CREATE INDEX length_habits_by_model ON length_habits (workspace, model, lang, job_id);

-- A judge's mean score for each text, by the text's hash.
CREATE TABLE judgements (
    workspace text NOT NULL,
    model     text NOT NULL,
    text_hash text NOT NULL,
    score     double precision NOT NULL,
    judged_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace, model, text_hash)
);
CREATE INDEX judgements_by_time ON judgements (judged_at);

-- The owner is a job's id, or an upload's.
CREATE TABLE blobs (
    workspace text NOT NULL,
    owner     text COLLATE "C" NOT NULL,
    hash      text COLLATE "C" NOT NULL,
    content   bytea NOT NULL,
    PRIMARY KEY (owner, hash)
) WITH (toast_tuple_target = 8160);

-- Every paid model call. A usable reply is kept until its job is done, so that it is paid once.
CREATE TABLE calls (
    id            text COLLATE "C" PRIMARY KEY,
    workspace     text NOT NULL,
    job_id        text COLLATE "C" NOT NULL,
    move          integer NOT NULL,
    checkpoint_id text NOT NULL,
    request       text,
    reply         text,
    truncated     boolean NOT NULL,
    model         text NOT NULL,
    input_tokens  bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cost          double precision,
    recorded_at   timestamptz NOT NULL DEFAULT clock_timestamp()
) WITH (toast_tuple_target = 8160);
CREATE INDEX calls_by_step ON calls (job_id, move);
CREATE INDEX calls_by_day ON calls (workspace, recorded_at);

-- Starts after a redelivery that were never cleared: each is a worker that died on the step.
CREATE TABLE step_starts (
    workspace     text NOT NULL,
    job_id        text NOT NULL,
    checkpoint_id text PRIMARY KEY,
    starts        integer NOT NULL
);

-- The health of model providers, shared by all replicas. It holds nothing of any workspace.
CREATE TABLE providers (
    name         text PRIMARY KEY,
    answered     boolean NOT NULL DEFAULT false,
    failures     integer NOT NULL DEFAULT 0,
    paused_until timestamptz,
    down_since   timestamptz,
    probe_at     timestamptz
);

CREATE UNLOGGED TABLE provider_slots (
    provider   text NOT NULL,
    slot       integer NOT NULL,
    holder     text NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (provider, slot)
);

-- The research service's: fetched pages and search results, as JSON.
CREATE TABLE web_cache (
    workspace  text NOT NULL REFERENCES workspaces,
    key        text NOT NULL,
    format     integer NOT NULL,
    body       text NOT NULL,
    job_id     text COLLATE "C" NOT NULL,
    fetched_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace, key)
);

-- Deleted jobs. The row stays, so that a worker that wakes late stores nothing more of one.
CREATE TABLE tombstones (
    workspace text NOT NULL,
    job_id    text COLLATE "C" PRIMARY KEY,
    erased    boolean NOT NULL DEFAULT false
);
CREATE INDEX tombstones_to_finish ON tombstones (job_id) WHERE NOT erased;
