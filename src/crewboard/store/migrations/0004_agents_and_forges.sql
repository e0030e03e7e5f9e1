-- Outside agents, the sandbox and forges.

-- The hosts that a project's commands may reach, as JSON.
ALTER TABLE projects ADD COLUMN terminal_hosts TEXT NOT NULL DEFAULT '[]';

-- The steps of outside agents whose tokens are not known, and the tokens that budgets assume for them.
ALTER TABLE runs ADD COLUMN unknown_requests BIGINT NOT NULL DEFAULT 0;
ALTER TABLE ledger ADD COLUMN unknown_requests BIGINT NOT NULL DEFAULT 0;
ALTER TABLE purged_spend ADD COLUMN unknown_requests BIGINT NOT NULL DEFAULT 0;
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
