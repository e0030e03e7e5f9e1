-- Portable between SQLite and PostgreSQL. The driver fills in the type of each growing key.
-- Times are Unix seconds. JSON is stored as text.

-- One row. On PostgreSQL it is also the lock that makes one writer at a time.
CREATE TABLE board (
    schema_version INTEGER NOT NULL,
    name TEXT,
    paused TEXT,
    day INTEGER NOT NULL DEFAULT 0,
    day_tokens BIGINT NOT NULL DEFAULT 0,
    day_usd DOUBLE PRECISION NOT NULL DEFAULT 0
);
INSERT INTO board (schema_version) VALUES (0);

CREATE TABLE tasks (
    seq SERIAL_KEY,
    id TEXT NOT NULL UNIQUE,
    assignee TEXT,
    status TEXT NOT NULL,
    priority BIGINT NOT NULL,
    tenant TEXT,
    ending TEXT,
    part_of TEXT REFERENCES tasks (id),
    root_id TEXT,
    depth INTEGER NOT NULL,
    held_by TEXT,
    awaiting TEXT,
    start_at DOUBLE PRECISION,
    current_run_id BIGINT,
    failures INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    workspace_kind TEXT NOT NULL,
    workspace_path TEXT,
    repository TEXT,
    branch_name TEXT,
    created_by TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    started_at DOUBLE PRECISION,
    completed_at DOUBLE PRECISION,
    moved_at DOUBLE PRECISION NOT NULL,
    skills TEXT NOT NULL,
    max_retries BIGINT,
    max_runtime_seconds DOUBLE PRECISION,
    model TEXT,
    budget_usd DOUBLE PRECISION,
    budget_tokens BIGINT,
    verify TEXT,
    verify_env TEXT NOT NULL,
    reviewer TEXT,
    review_id TEXT,
    review_rounds INTEGER NOT NULL,
    review_note TEXT,
    review_of TEXT,
    host TEXT,
    chat TEXT,
    quorum INTEGER,
    cancel_rest INTEGER NOT NULL,
    idempotency_key TEXT,
    block_kind TEXT,
    -- Long text comes last, so that SQLite reads the columns above without stepping over it.
    title TEXT NOT NULL,
    block_reason TEXT,
    result TEXT,
    body TEXT NOT NULL
);
CREATE INDEX tasks_queue ON tasks (status, assignee, priority DESC, seq);
-- The dashboard's columns, in their order. Tenant and assignee ride along so that a filter reads no rows.
CREATE INDEX tasks_open ON tasks (status, priority DESC, seq, tenant, assignee) WHERE ending IS NULL;
CREATE INDEX tasks_ended ON tasks (status, moved_at, seq, tenant, assignee) WHERE ending IS NOT NULL;
CREATE INDEX tasks_tenants ON tasks (tenant, status, assignee) WHERE tenant IS NOT NULL;
CREATE INDEX tasks_timers ON tasks (start_at) WHERE start_at IS NOT NULL;
CREATE INDEX tasks_subtasks ON tasks (part_of, ending) WHERE part_of IS NOT NULL;
CREATE INDEX tasks_trees ON tasks (root_id) WHERE root_id IS NOT NULL;
CREATE INDEX tasks_held ON tasks (held_by) WHERE held_by IS NOT NULL;
CREATE INDEX tasks_throughput ON tasks (completed_at, assignee, tenant) WHERE ending = 'succeeded';
CREATE UNIQUE INDEX tasks_keys ON tasks (idempotency_key) WHERE idempotency_key IS NOT NULL;

-- `met` repeats whether the parent has succeeded, so that a join of 10,000 checks its parents in one step.
CREATE TABLE links (
    parent_id TEXT NOT NULL REFERENCES tasks (id),
    child_id TEXT NOT NULL REFERENCES tasks (id),
    met INTEGER NOT NULL,
    PRIMARY KEY (parent_id, child_id)
);
CREATE INDEX links_parents ON links (child_id, met, parent_id);

CREATE TABLE runs (
    id SERIAL_KEY,
    task_id TEXT NOT NULL REFERENCES tasks (id),
    profile TEXT,
    status TEXT NOT NULL,
    outcome TEXT,
    worker_pid INTEGER,
    worker_born DOUBLE PRECISION,
    host TEXT,
    started_at DOUBLE PRECISION NOT NULL,
    ended_at DOUBLE PRECISION,
    lease_seconds DOUBLE PRECISION NOT NULL,
    lease_ends_at DOUBLE PRECISION NOT NULL,
    deadline_at DOUBLE PRECISION,
    model TEXT,
    requests INTEGER NOT NULL DEFAULT 0,
    input_tokens BIGINT NOT NULL DEFAULT 0,
    output_tokens BIGINT NOT NULL DEFAULT 0,
    cost_usd DOUBLE PRECISION,
    snapshot_bytes BIGINT,
    step TEXT,
    error TEXT,
    summary TEXT,
    metadata TEXT,
    verdict TEXT
);
CREATE INDEX runs_of_task ON runs (task_id, id);
-- The database itself refuses a second live run of one card.
CREATE UNIQUE INDEX runs_live ON runs (task_id) WHERE ended_at IS NULL;

-- What a tree, or a card with a budget, has used since a person last granted its limits.
CREATE TABLE allowances (
    task_id TEXT PRIMARY KEY REFERENCES tasks (id),
    cards INTEGER NOT NULL DEFAULT 0,
    tokens BIGINT NOT NULL DEFAULT 0,
    unpriced BIGINT NOT NULL DEFAULT 0,
    usd DOUBLE PRECISION NOT NULL DEFAULT 0,
    base_depth INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE comments (
    id SERIAL_KEY,
    task_id TEXT NOT NULL REFERENCES tasks (id),
    run_id BIGINT,
    author TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX comments_of_task ON comments (task_id, id);

CREATE TABLE events (
    id SERIAL_KEY,
    task_id TEXT,
    run_id BIGINT,
    kind TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    payload TEXT NOT NULL
);
CREATE INDEX events_of_task ON events (task_id, id);

CREATE TABLE files (
    id SERIAL_KEY,
    task_id TEXT NOT NULL REFERENCES tasks (id),
    run_id BIGINT,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    key TEXT NOT NULL,
    size BIGINT NOT NULL,
    created_by TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL
);
CREATE INDEX files_of_task ON files (task_id, id);

-- What a profile remembers. The tenant is '' for cards that have none.
CREATE TABLE memories (
    id SERIAL_KEY,
    profile TEXT NOT NULL,
    tenant TEXT NOT NULL,
    text TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL
);
CREATE INDEX memories_of_role ON memories (profile, tenant, id);

-- Sums of the runs' use, so that totals need no scan of the runs.
CREATE TABLE ledger (
    day INTEGER NOT NULL,
    profile TEXT NOT NULL,
    tenant TEXT NOT NULL,
    requests BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost_usd DOUBLE PRECISION,
    PRIMARY KEY (day, profile, tenant)
);

-- The agent's messages, which a later run of the card carries on from. Each is pydantic-ai's JSON for one message.
CREATE TABLE transcripts (
    id SERIAL_KEY,
    task_id TEXT NOT NULL REFERENCES tasks (id),
    run_id BIGINT NOT NULL,
    message TEXT NOT NULL
);
CREATE INDEX transcripts_of_task ON transcripts (task_id, id);

-- A provider that is down, or a key that was rejected.
CREATE TABLE outages (
    id TEXT PRIMARY KEY,
    rejected INTEGER NOT NULL,
    message TEXT NOT NULL,
    since DOUBLE PRECISION NOT NULL,
    failed_at DOUBLE PRECISION NOT NULL,
    until DOUBLE PRECISION NOT NULL,
    strikes INTEGER NOT NULL,
    task_id TEXT NOT NULL,
    probe_run_id BIGINT
);

-- An empty task_id is the whole board.
CREATE TABLE subscriptions (
    task_id TEXT NOT NULL,
    platform TEXT NOT NULL,
    chat_id TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    PRIMARY KEY (task_id, platform, chat_id, thread_id)
);

CREATE TABLE outbox (
    id SERIAL_KEY,
    platform TEXT NOT NULL,
    chat_id TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    task_id TEXT,
    key TEXT UNIQUE,
    created_at DOUBLE PRECISION NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    retry_at DOUBLE PRECISION NOT NULL DEFAULT 0,
    closed_at DOUBLE PRECISION,
    failed INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    content TEXT NOT NULL
);
CREATE INDEX outbox_waiting ON outbox (platform, chat_id, thread_id, id) WHERE closed_at IS NULL;
CREATE INDEX outbox_chats ON outbox (platform, chat_id, thread_id, id);

-- The chat messages that a notice became: where to go on after a restart, and what a reply refers to.
CREATE TABLE sent_parts (
    notice_id BIGINT NOT NULL REFERENCES outbox (id) ON DELETE CASCADE,
    part INTEGER NOT NULL,
    message_id TEXT NOT NULL,
    PRIMARY KEY (notice_id, part)
);
CREATE INDEX sent_messages ON sent_parts (message_id);

-- These two serve the whole home, and are used on its default board only.
CREATE TABLE inbox (
    id SERIAL_KEY,
    platform TEXT NOT NULL,
    chat_id TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    key TEXT NOT NULL,
    user_id TEXT NOT NULL,
    user_name TEXT NOT NULL,
    reply_to TEXT,
    created_at DOUBLE PRECISION NOT NULL,
    handled_at DOUBLE PRECISION,
    text TEXT NOT NULL,
    UNIQUE (platform, key)
);
CREATE INDEX inbox_waiting ON inbox (platform, chat_id, thread_id, id) WHERE handled_at IS NULL;
CREATE INDEX inbox_chats ON inbox (platform, chat_id, thread_id, id);

CREATE TABLE threads (
    platform TEXT NOT NULL,
    chat_id TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    board TEXT,
    workspace TEXT,
    turn TEXT,
    PRIMARY KEY (platform, chat_id, thread_id)
);

-- `work` says what to create. `next_at` is NULL while it is paused, and the platform is '' if it has no chat.
CREATE TABLE schedules (
    id SERIAL_KEY,
    name TEXT NOT NULL UNIQUE,
    expression TEXT NOT NULL,
    zone TEXT NOT NULL,
    ask INTEGER NOT NULL,
    overlap INTEGER NOT NULL,
    platform TEXT NOT NULL,
    chat_id TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    next_at DOUBLE PRECISION,
    last_at DOUBLE PRECISION,
    last_firing TEXT,
    last_reason TEXT,
    last_task_id TEXT,
    title TEXT NOT NULL,
    work TEXT NOT NULL
);
CREATE INDEX schedules_due ON schedules (next_at);

CREATE TABLE hosts (
    name TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    slots INTEGER NOT NULL,
    files TEXT,
    seen_at DOUBLE PRECISION NOT NULL,
    roles TEXT NOT NULL
);
