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

-- A card's latest attempt to land. `commits`, `earlier` and `held` are JSON.
CREATE TABLE landings (
    task_id TEXT PRIMARY KEY REFERENCES tasks (id),
    project TEXT NOT NULL,
    stage TEXT NOT NULL,
    ticket INTEGER NOT NULL,
    since DOUBLE PRECISION NOT NULL,
    commits TEXT NOT NULL,
    rounds INTEGER NOT NULL,
    facts TEXT,
    earlier TEXT NOT NULL,
    held TEXT,
    held_on TEXT,
    told TEXT,
    look_at DOUBLE PRECISION NOT NULL,
    base TEXT,
    landed_as TEXT
);
CREATE INDEX landings_stages ON landings (stage, project);

-- A project's lander, and the move of the base that it has begun. `intent` is JSON.
CREATE TABLE merge_queues (
    project TEXT PRIMARY KEY,
    host TEXT,
    pid INTEGER,
    born DOUBLE PRECISION,
    lease_ends_at DOUBLE PRECISION,
    intent TEXT,
    rests_until DOUBLE PRECISION NOT NULL DEFAULT 0
);

-- The line of a file that a review's comment is about.
ALTER TABLE comments ADD COLUMN file TEXT;
ALTER TABLE comments ADD COLUMN line INTEGER;

-- Whether the card's check passed on what the run handed in.
ALTER TABLE runs ADD COLUMN checked INTEGER NOT NULL DEFAULT 0;
