-- Each tenant has its own idempotency keys.
DROP INDEX tasks_keys;
CREATE UNIQUE INDEX tasks_keys ON tasks (idempotency_key, COALESCE(tenant, '')) WHERE idempotency_key IS NOT NULL;

-- What has arrived of the reply to a run's open request. `open_tokens` is its input.
ALTER TABLE runs ADD COLUMN open_output_tokens BIGINT NOT NULL DEFAULT 0;
