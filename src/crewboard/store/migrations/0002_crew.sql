-- Grouped by table. Each statement that converts the rows of release 0.1 follows the columns that it fills.
-- A `_cause` column is a reason as JSON, its code and values. Rows of 0.1 have only the English beside it.

-- ==== board ====

-- New runs get ids above this one, whether or not its row is still there.
ALTER TABLE board ADD COLUMN last_run BIGINT NOT NULL DEFAULT 0;

-- The code of the reason that it is paused.
ALTER TABLE board ADD COLUMN paused_cause TEXT;

-- What people are shown of it beside its name.
ALTER TABLE board ADD COLUMN description TEXT;
ALTER TABLE board ADD COLUMN icon TEXT;

-- ==== tasks ====

-- How often its reviewer may judge it before a person decides, in place of the setting.
ALTER TABLE tasks ADD COLUMN goal_max_turns INTEGER;

-- What a task is for. Release 0.1 told that from other columns, and from events.
ALTER TABLE tasks ADD COLUMN kind TEXT NOT NULL DEFAULT 'work';
ALTER TABLE tasks ADD COLUMN specifies TEXT;
ALTER TABLE tasks ADD COLUMN follows TEXT;
CREATE INDEX tasks_specifying ON tasks (specifies) WHERE specifies IS NOT NULL;
UPDATE tasks SET kind = 'workflow' WHERE id IN (
    SELECT part_of FROM tasks JOIN events ON events.task_id = tasks.id
    WHERE events.kind = 'created' AND events.run_id IS NULL AND review_of IS NULL);
UPDATE tasks SET kind = 'decomposition' WHERE id IN (SELECT task_id FROM events WHERE events.kind = 'decomposing');
-- The event's payload is {"card": "ID"}.
UPDATE tasks SET kind = 'specification', specifies = (
    SELECT MIN(substr(payload, 11, length(payload) - 12)) FROM events
    WHERE events.task_id = tasks.id AND events.kind = 'specifies')
WHERE id IN (SELECT task_id FROM events WHERE events.kind = 'specifies');
UPDATE tasks SET kind = 'chat_turn' WHERE chat IS NOT NULL;
UPDATE tasks SET kind = 'review' WHERE review_of IS NOT NULL;

-- The codes of the reasons that it is blocked or in review.
ALTER TABLE tasks ADD COLUMN block_cause TEXT;
ALTER TABLE tasks ADD COLUMN review_cause TEXT;

-- What later decisions need to know of a task's past. Release 0.1 kept it only in events.
ALTER TABLE tasks ADD COLUMN canceller TEXT;
ALTER TABLE tasks ADD COLUMN cancelled_awaiting TEXT;
ALTER TABLE tasks ADD COLUMN was_on_hold INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN was_in_triage INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN edited_at DOUBLE PRECISION;
ALTER TABLE tasks ADD COLUMN imported_at DOUBLE PRECISION;
UPDATE tasks SET (canceller, cancelled_awaiting) = (
    SELECT CASE WHEN payload LIKE '%"by": "the quorum"%' THEN 'quorum'
                WHEN payload LIKE '%"by": "the board"%' OR payload NOT LIKE '%"by": "%' THEN 'board'
                ELSE 'caller' END,
           CASE WHEN payload LIKE '%"awaiting": "complete"%' THEN 'complete'
                WHEN payload LIKE '%"awaiting": "rerun"%' THEN 'rerun' END
    FROM events WHERE task_id = tasks.id AND events.kind = 'cancelled' ORDER BY events.id DESC LIMIT 1
) WHERE ending = 'cancelled';
UPDATE tasks SET was_on_hold = 1 WHERE id IN (
    SELECT task_id FROM events WHERE (kind = 'created' AND payload LIKE '%"status": "blocked"%')
                                  OR (kind = 'blocked' AND payload LIKE '%"kind": "hold"%'));
UPDATE tasks SET was_in_triage = 1 WHERE id IN (
    SELECT task_id FROM events WHERE kind = 'shelved' OR (kind = 'created' AND payload LIKE '%"status": "triage"%'));
UPDATE tasks SET edited_at = (
    SELECT MAX(events.created_at) FROM events WHERE task_id = tasks.id AND events.kind = 'edited')
WHERE id IN (SELECT task_id FROM events WHERE kind = 'edited');
UPDATE tasks SET imported_at = (
    SELECT MIN(events.created_at) FROM events WHERE task_id = tasks.id AND events.kind = 'imported')
WHERE id IN (SELECT task_id FROM events WHERE kind = 'imported');

-- ==== runs ====

-- The estimate of a model request that has been sent and not yet answered.
ALTER TABLE runs ADD COLUMN open_tokens BIGINT;
ALTER TABLE runs ADD COLUMN open_usd DOUBLE PRECISION;

-- Whether somebody changed its task after it began, it was the first to meet an outage, or it ended because the
-- machine ran out of something. Release 0.1 kept these only in events.
ALTER TABLE runs ADD COLUMN task_changed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN began_outage INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN shortage INTEGER NOT NULL DEFAULT 0;
UPDATE runs SET task_changed = 1 WHERE (ended_at IS NULL OR verdict IS NOT NULL) AND EXISTS (
    SELECT 1 FROM events WHERE events.task_id = runs.task_id AND run_id IS NULL AND kind <> 'promoted'
                           AND created_at >= runs.started_at);
UPDATE runs SET began_outage = 1 WHERE id IN (SELECT run_id FROM events WHERE kind = 'provider_paused');
UPDATE runs SET verdict = replace(verdict, '"by": "the quorum"', '"by": "the quorum", "canceller": "quorum"')
    WHERE verdict LIKE '%"outcome": "cancelled"%';
UPDATE runs SET verdict = replace(verdict, '"by": "the board"', '"by": "the board", "canceller": "board"')
    WHERE verdict LIKE '%"outcome": "cancelled"%';

-- ==== schedules and sent_parts ====

-- When the sending of a part began. A message that was written earlier does not answer it.
ALTER TABLE sent_parts ADD COLUMN began_at DOUBLE PRECISION NOT NULL DEFAULT 0;

-- The code of the reason for what happened when it was last due.
ALTER TABLE schedules ADD COLUMN last_cause TEXT;

-- The time of a schedule that fires once. Unlike `next_at`, it outlasts a pause.
ALTER TABLE schedules ADD COLUMN once_at DOUBLE PRECISION;

-- The cards that schedules have put up, in order. `schedule_id` is NULL once the schedule has been removed.
CREATE TABLE firings (
    id SERIAL_KEY,
    task_id TEXT NOT NULL UNIQUE REFERENCES tasks (id),
    schedule_id BIGINT
);
CREATE INDEX firings_of_schedule ON firings (schedule_id, id);
INSERT INTO firings (task_id, schedule_id)
    SELECT tasks.id, schedules.id FROM tasks JOIN schedules ON tasks.created_by = 'schedule ' || schedules.name
    WHERE part_of IS NULL AND tasks.created_at >= schedules.created_at ORDER BY seq;

-- The scheduled cards that ended with nothing to report.
CREATE TABLE silent_results (
    task_id TEXT PRIMARY KEY REFERENCES tasks (id)
);

-- ==== New tables ====

-- What a run changed in a `dir:` workspace. The three lists are JSON, and name only the first paths.
CREATE TABLE folder_changes (
    run_id BIGINT PRIMARY KEY,
    task_id TEXT NOT NULL REFERENCES tasks (id),
    added_count BIGINT NOT NULL,
    changed_count BIGINT NOT NULL,
    deleted_count BIGINT NOT NULL,
    undone_at DOUBLE PRECISION,
    no_snapshot TEXT,
    added TEXT NOT NULL,
    changed TEXT NOT NULL,
    deleted TEXT NOT NULL
);
CREATE INDEX folder_changes_of_task ON folder_changes (task_id, run_id);

-- The cards that a person has let run without a snapshot.
CREATE TABLE snapshot_waivers (
    task_id TEXT PRIMARY KEY REFERENCES tasks (id)
);

-- What every host must erase its copies of: a purged card's id, or ID-RUN for the log of a run that read one.
-- `pending` holds until the shared store and the database's free space have been cleared too.
CREATE TABLE purged (
    name TEXT PRIMARY KEY,
    pending INTEGER NOT NULL
);

-- What a card's purged subtasks had used.
CREATE TABLE purged_spend (
    task_id TEXT NOT NULL REFERENCES tasks (id),
    requests BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost_usd DOUBLE PRECISION,
    cached_tokens BIGINT NOT NULL
);
CREATE INDEX purged_spend_of_task ON purged_spend (task_id);

-- The input tokens that a provider read from its cache.
ALTER TABLE runs ADD COLUMN cached_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE ledger ADD COLUMN cached_tokens BIGINT NOT NULL DEFAULT 0;

-- What only a chat turn's own agent is told: its instructions, the quoted message and the chat's history.
CREATE TABLE chat_contexts (
    task_id TEXT PRIMARY KEY REFERENCES tasks (id),
    text TEXT NOT NULL
);

-- The work of a card in review, as JSON: what people were last shown or, under its own card, a reviewing profile.
CREATE TABLE shown_work (
    task_id TEXT PRIMARY KEY REFERENCES tasks (id) ON DELETE CASCADE,
    work TEXT NOT NULL,
    approval_host TEXT, -- the host that must compare the work before an approval from another takes effect
    approval TEXT
);
CREATE INDEX shown_work_passed ON shown_work (approval_host) WHERE approval_host IS NOT NULL;

-- The titles, bodies and results that a card had before they were replaced.
CREATE TABLE revisions (
    id SERIAL_KEY,
    task_id TEXT NOT NULL REFERENCES tasks (id),
    field TEXT NOT NULL,
    replaced_at DOUBLE PRECISION NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX revisions_of_task ON revisions (task_id, id);

-- Release 0.1 kept a chat turn's context in its body, where every worker could read it. People find it in `history`.
INSERT INTO chat_contexts (task_id, text) SELECT id, body FROM tasks WHERE chat IS NOT NULL;
INSERT INTO revisions (task_id, field, replaced_at, text)
    SELECT id, 'body', moved_at, body FROM tasks WHERE chat IS NOT NULL ORDER BY seq;
UPDATE tasks SET body = '' WHERE chat IS NOT NULL;

-- The web addresses that a card opened, and those that it was refused for citing. One may be too long to index.
CREATE TABLE sources (
    id SERIAL_KEY,
    task_id TEXT NOT NULL REFERENCES tasks (id),
    state TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    address TEXT NOT NULL
);
CREATE INDEX sources_of_task ON sources (task_id);

-- The calls that changed this board. No column holds a card's text.
CREATE TABLE audit (
    id SERIAL_KEY,
    called_at DOUBLE PRECISION NOT NULL,
    actor_kind TEXT NOT NULL,
    actor TEXT NOT NULL,
    run_id BIGINT,
    surface TEXT NOT NULL,
    verb TEXT NOT NULL,
    outcome TEXT NOT NULL,
    board TEXT NOT NULL,
    subject TEXT NOT NULL
);

-- A hash of the Idempotency-Key of each HTTP request that has changed this board in the last day.
CREATE TABLE request_keys (
    digest TEXT PRIMARY KEY,
    acted_at DOUBLE PRECISION NOT NULL
);
CREATE INDEX request_keys_by_age ON request_keys (acted_at);

-- The profiles whose memory has been imported from Hermes.
CREATE TABLE imported_memories (
    profile TEXT PRIMARY KEY
);
INSERT INTO imported_memories (profile)
    SELECT DISTINCT replace(replace(payload, '{"profile": "', ''), '"}', '') FROM events WHERE kind = 'memory_imported';

-- What a tenant's documents carry. `logo` is the name of the file whose bytes are in `logo_base64`.
CREATE TABLE brandings (
    tenant TEXT PRIMARY KEY,
    name TEXT,
    color TEXT,
    logo TEXT,
    logo_base64 TEXT
);

-- The comments, edits and attachments that workers must be given. No column holds a card's text.
CREATE TABLE news (
    id SERIAL_KEY,
    task_id TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    run_id BIGINT,
    author TEXT NOT NULL,
    kind TEXT NOT NULL,
    comment_id BIGINT,
    name TEXT,
    starts_work INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX news_of_task ON news (task_id, id);

-- The last news that a card's worker was given, and the last that a person completed the card without.
ALTER TABLE tasks ADD COLUMN seen_news BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN waived_news BIGINT NOT NULL DEFAULT 0;

-- Whether its worker is an agent, which can be told things while it works.
ALTER TABLE runs ADD COLUMN hears_news INTEGER NOT NULL DEFAULT 0;

-- Whether a worker was given the comment. Release 0.1 did not record that, so its comments have no value.
ALTER TABLE comments ADD COLUMN delivery TEXT;

-- The choices of a worker's question, as JSON, and when its default is taken.
CREATE TABLE questions (
    task_id TEXT PRIMARY KEY REFERENCES tasks (id),
    run_id BIGINT NOT NULL,
    choices TEXT NOT NULL,
    default_choice TEXT,
    default_at DOUBLE PRECISION,
    is_defaulted INTEGER NOT NULL
);
CREATE INDEX questions_due ON questions (default_at) WHERE default_at IS NOT NULL;

-- The message in which a chat is shown how a goal stands. `digest` is a hash of what it says now.
-- `message_id` is empty once the platform has refused it. `is_final` says that it shows the goal's end.
CREATE TABLE progress_messages (
    task_id TEXT NOT NULL REFERENCES tasks (id),
    platform TEXT NOT NULL,
    chat_id TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    message_id TEXT NOT NULL,
    digest TEXT NOT NULL,
    shown_at DOUBLE PRECISION NOT NULL,
    is_final INTEGER NOT NULL,
    PRIMARY KEY (task_id, platform, chat_id, thread_id)
);

-- ==== Dropped tables ====

-- These are the home's now. `store/old_chat_rows.py` has copied their rows there.
DROP TABLE inbox;
DROP TABLE threads;
