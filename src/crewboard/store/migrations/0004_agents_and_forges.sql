-- Outside agents, the sandbox and forges.

-- The hosts that a project's commands may reach, as JSON.
ALTER TABLE projects ADD COLUMN terminal_hosts TEXT NOT NULL DEFAULT '[]';
