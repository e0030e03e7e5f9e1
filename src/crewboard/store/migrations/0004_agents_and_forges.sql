-- Outside agents, the sandbox and forges.

-- The hosts that a project's commands may reach, as JSON.
ALTER TABLE projects ADD COLUMN terminal_hosts TEXT NOT NULL DEFAULT '[]';

-- The steps of outside agents whose tokens are not known, and the tokens that budgets assume for them.
ALTER TABLE runs ADD COLUMN unknown_requests BIGINT NOT NULL DEFAULT 0;
ALTER TABLE ledger ADD COLUMN unknown_requests BIGINT NOT NULL DEFAULT 0;
ALTER TABLE purged_spend ADD COLUMN unknown_requests BIGINT NOT NULL DEFAULT 0;
ALTER TABLE allowances ADD COLUMN assumed BIGINT NOT NULL DEFAULT 0;
