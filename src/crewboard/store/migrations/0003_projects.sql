-- Projects and their merge queue.

-- `copies` is JSON.
CREATE TABLE projects (
    name TEXT PRIMARY KEY,
    repository TEXT NOT NULL,
    base TEXT NOT NULL,
    host TEXT NOT NULL,
    setup TEXT,
    verify TEXT,
    copies TEXT NOT NULL,
    reviewer TEXT,
    land TEXT NOT NULL,
    push INTEGER NOT NULL,
    created_at DOUBLE PRECISION NOT NULL
);

ALTER TABLE tasks ADD COLUMN project TEXT;
CREATE INDEX tasks_projects ON tasks (project, ending) WHERE project IS NOT NULL;
