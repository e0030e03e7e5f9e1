-- The people who share a home with its owner.

-- `boards` and `tenants` are JSON lists of those that the person is held to. An empty list holds them to none.
-- `lifted_usd` is how much of `daily_usd` they used on the UTC day `lifted_day`.
CREATE TABLE people (
    id SERIAL_KEY,
    name TEXT NOT NULL UNIQUE,
    access TEXT NOT NULL,
    boards TEXT NOT NULL,
    tenants TEXT NOT NULL,
    daily_usd DOUBLE PRECISION NOT NULL,
    lifted_day INTEGER NOT NULL DEFAULT 0,
    lifted_usd DOUBLE PRECISION NOT NULL DEFAULT 0,
    created_at DOUBLE PRECISION NOT NULL
);

-- What lets a person in. `key` is the hash of a token, an invitation or a session's cookie, or else a chat account.
-- `commands` is a JSON list. A row outlasts its person and its end, so that a restore does not revive it.
CREATE TABLE credentials (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    person TEXT NOT NULL,
    key TEXT NOT NULL,
    name TEXT NOT NULL DEFAULT '',
    access TEXT,
    commands TEXT NOT NULL DEFAULT '[]',
    chat_id TEXT,
    created_at DOUBLE PRECISION NOT NULL,
    expires_at DOUBLE PRECISION,
    used_at DOUBLE PRECISION,
    ended TEXT
);
CREATE INDEX credentials_keys ON credentials (key);
CREATE INDEX credentials_chats ON credentials (chat_id);
