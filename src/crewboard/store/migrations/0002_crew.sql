-- When a chat message was written, by its platform's clock. 0 if that is not known.
ALTER TABLE inbox ADD COLUMN sent_at DOUBLE PRECISION NOT NULL DEFAULT 0;

-- The estimate of a model request that has been sent and not yet answered.
ALTER TABLE runs ADD COLUMN open_tokens BIGINT;
ALTER TABLE runs ADD COLUMN open_usd DOUBLE PRECISION;
