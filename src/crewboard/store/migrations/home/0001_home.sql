-- The tables that serve the whole home, or every host of a fleet. Written by the same rules as a board's.

-- One row. On PostgreSQL it is also the lock that makes one writer at a time.
CREATE TABLE home (
    schema_version INTEGER NOT NULL
);
INSERT INTO home (schema_version) VALUES (0);

-- Chat messages as they arrived. `sent_at` is by the platform's clock, and 0 if that is not known.
-- `files` is JSON, and is emptied when a card has them. Those of a handled message wait for its writer's next.
CREATE TABLE inbox (
    id SERIAL_KEY,
    platform TEXT NOT NULL,
    chat_id TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    key TEXT NOT NULL,
    user_id TEXT NOT NULL,
    user_name TEXT NOT NULL,
    reply_to TEXT,
    sent_at DOUBLE PRECISION NOT NULL DEFAULT 0,
    created_at DOUBLE PRECISION NOT NULL,
    handled_at DOUBLE PRECISION,
    text TEXT NOT NULL,
    files TEXT NOT NULL DEFAULT '[]',
    album TEXT NOT NULL DEFAULT '',
    UNIQUE (platform, key)
);
CREATE INDEX inbox_waiting ON inbox (platform, chat_id, thread_id, id) WHERE handled_at IS NULL;
CREATE INDEX inbox_files ON inbox (id) WHERE files <> '[]';
CREATE INDEX inbox_chats ON inbox (platform, chat_id, thread_id, id);

-- `overheard` is a part, as JSON, of an album that has not addressed the bot. NULL says that the album has.
CREATE TABLE albums (
    id SERIAL_KEY,
    platform TEXT NOT NULL,
    chat_id TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    user_id TEXT NOT NULL,
    album TEXT NOT NULL,
    overheard TEXT,
    created_at DOUBLE PRECISION NOT NULL
);

-- The board and workspace that a chat is tied to, and the card of its latest turn.
CREATE TABLE threads (
    platform TEXT NOT NULL,
    chat_id TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    board TEXT,
    workspace TEXT,
    turn TEXT,
    PRIMARY KEY (platform, chat_id, thread_id)
);

-- How far a platform that does not redeliver has been read. It outlasts the messages, which are forgotten and purged.
CREATE TABLE chat_positions (
    platform TEXT PRIMARY KEY,
    read_to BIGINT NOT NULL
);

-- The language that a chat's people last wrote in.
CREATE TABLE chat_languages (
    platform TEXT NOT NULL,
    chat_id TEXT NOT NULL,
    language TEXT NOT NULL,
    PRIMARY KEY (platform, chat_id)
);

-- The tenant that a chat or thread is tied to.
CREATE TABLE chat_tenants (
    platform TEXT NOT NULL,
    chat_id TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    tenant TEXT NOT NULL,
    PRIMARY KEY (platform, chat_id, thread_id)
);

-- Administration, and the calls that were refused. It has the columns of a board's table.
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
