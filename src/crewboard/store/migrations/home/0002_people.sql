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
