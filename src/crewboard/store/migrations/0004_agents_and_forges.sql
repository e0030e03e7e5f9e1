-- Outside agents, the sandbox and forges.

-- The hosts that a project's commands may reach, as JSON.
ALTER TABLE projects ADD COLUMN terminal_hosts TEXT NOT NULL DEFAULT '[]';

-- The steps of outside agents whose tokens are not known, and the tokens that budgets assume for them.
ALTER TABLE runs ADD COLUMN unknown_requests BIGINT NOT NULL DEFAULT 0;
ALTER TABLE ledger ADD COLUMN unknown_requests BIGINT NOT NULL DEFAULT 0;
ALTER TABLE purged_spend ADD COLUMN unknown_requests BIGINT NOT NULL DEFAULT 0;

-- Tokens that `cost_usd` does not cover. Where that is NULL it covers none, whatever this column says.
ALTER TABLE runs ADD COLUMN unpriced_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE ledger ADD COLUMN unpriced_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE purged_spend ADD COLUMN unpriced_tokens BIGINT NOT NULL DEFAULT 0;
UPDATE ledger SET unpriced_tokens = input_tokens + output_tokens WHERE cost_usd IS NULL;
ALTER TABLE allowances ADD COLUMN assumed BIGINT NOT NULL DEFAULT 0;

-- A project's forge, and the label that makes an issue a card for `assignee`.
ALTER TABLE projects ADD COLUMN forge TEXT;
ALTER TABLE projects ADD COLUMN forge_url TEXT;
ALTER TABLE projects ADD COLUMN label TEXT;
ALTER TABLE projects ADD COLUMN assignee TEXT;

-- When a project's forge is next looked at. `replies` is JSON, and only saves requests.
CREATE TABLE forge_polls (
    project TEXT PRIMARY KEY,
    due_at DOUBLE PRECISION NOT NULL,
    limited_until DOUBLE PRECISION NOT NULL,
    trouble TEXT,
    replies TEXT
);

-- A card's issue, and its latest pull request. `commits` and `handled` are JSON.
CREATE TABLE forge_threads (
    task_id TEXT NOT NULL REFERENCES tasks (id),
    kind TEXT NOT NULL,
    forge_url TEXT NOT NULL,
    number INTEGER,
    url TEXT,
    handled TEXT NOT NULL,
    is_over INTEGER NOT NULL,
    serial INTEGER NOT NULL,
    attempt TEXT,
    head TEXT,
    commits TEXT NOT NULL,
    PRIMARY KEY (task_id, kind)
);
CREATE INDEX forge_threads_forges ON forge_threads (forge_url, is_over);

-- The issues that have become cards. A row outlives its card, so that a purged card is not made again.
CREATE TABLE taken_issues (
    forge_url TEXT NOT NULL,
    number INTEGER NOT NULL,
    PRIMARY KEY (forge_url, number)
);

-- What `/metrics` counts. `purged_runs` keeps its counters from going back. The tenant is '' for cards with none.
CREATE INDEX runs_outcomes ON runs (outcome) WHERE outcome IS NOT NULL;
CREATE INDEX outbox_failed ON outbox (task_id) WHERE failed = 1;
CREATE TABLE purged_runs (
    tenant TEXT NOT NULL,
    outcome TEXT NOT NULL,
    runs BIGINT NOT NULL,
    PRIMARY KEY (tenant, outcome)
);

-- A traced tree's trace, and its root span.
CREATE TABLE traces (
    task_id TEXT PRIMARY KEY REFERENCES tasks (id),
    trace_id TEXT NOT NULL,
    span_id TEXT NOT NULL
);

-- The spans that a collector has yet to take. `attributes` and `content` are JSON.
CREATE TABLE spans (
    id TEXT PRIMARY KEY,
    trace_id TEXT NOT NULL,
    parent_id TEXT,
    task_id TEXT NOT NULL REFERENCES tasks (id),
    run_id BIGINT,
    operation TEXT NOT NULL,
    subject TEXT NOT NULL,
    started_at DOUBLE PRECISION NOT NULL,
    ended_at DOUBLE PRECISION,
    send_at DOUBLE PRECISION NOT NULL DEFAULT 0,
    error TEXT,
    attributes TEXT NOT NULL,
    content TEXT
);
CREATE INDEX spans_of_task ON spans (task_id);
CREATE INDEX spans_of_run ON spans (run_id, operation);
CREATE INDEX spans_due ON spans (send_at);

-- The list of goals, and the cards that follow one up.
CREATE INDEX tasks_goals ON tasks (seq) WHERE part_of IS NULL AND (assignee = 'orchestrator' OR kind = 'workflow');
CREATE INDEX tasks_followers ON tasks (follows) WHERE follows IS NOT NULL;

-- An ended run's messages and log, compressed together. While the messages are part of the card's transcript,
-- one row there with an empty message stands for them.
CREATE TABLE packed_runs (
    run_id BIGINT PRIMARY KEY,
    task_id TEXT NOT NULL REFERENCES tasks (id),
    -- The ids of the cards that the messages name, so that a purge need not unpack every run.
    mentions TEXT NOT NULL,
    has_log INTEGER NOT NULL,
    -- only sqlite: data BLOB NOT NULL
    -- only postgres: data BYTEA NOT NULL
);
CREATE INDEX packed_runs_of_task ON packed_runs (task_id);

-- The ledger again, by quarters of an hour since 1970, so that it can be cut into the days of any time zone.
CREATE TABLE fine_ledger (
    quarter INTEGER NOT NULL,
    profile TEXT NOT NULL,
    tenant TEXT NOT NULL,
    requests BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost_usd DOUBLE PRECISION,
    cached_tokens BIGINT NOT NULL,
    unknown_requests BIGINT NOT NULL,
    unpriced_tokens BIGINT NOT NULL,
    PRIMARY KEY (quarter, profile, tenant)
);
-- Of earlier spend only the UTC day is known. It counts at that day's noon, which has the same date in most zones.
INSERT INTO fine_ledger
    SELECT day * 96 + 48, profile, tenant, requests, input_tokens, output_tokens, cost_usd, cached_tokens,
           unknown_requests, unpriced_tokens
    FROM ledger;
