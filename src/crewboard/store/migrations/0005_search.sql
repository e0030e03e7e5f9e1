-- The search's index. It can be made again from the cards, so backups leave out the tables named search_*.

-- One row: the index has the tasks up to `last_task`, as they were at `last_event` or later.
CREATE TABLE search_progress (
    turn BIGINT NOT NULL,
    last_task BIGINT NOT NULL,
    last_event BIGINT NOT NULL
);
INSERT INTO search_progress (turn, last_task, last_event) VALUES (0, 0, 0);

-- For each task, a number for each short piece of its text.
-- only sqlite: CREATE VIRTUAL TABLE search_pieces USING fts5 (pieces, content='', contentless_delete=1, detail=none);
-- only postgres: CREATE TABLE search_pieces (seq BIGINT PRIMARY KEY, pieces INTEGER[] NOT NULL);
-- only postgres: CREATE INDEX search_by_piece ON search_pieces USING gin (pieces) WITH (fastupdate = off);
-- The planner's statistics would keep pieces of purged text.
-- only postgres: ALTER TABLE search_pieces ALTER pieces SET STATISTICS 0;
