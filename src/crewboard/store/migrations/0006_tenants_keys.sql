-- Each tenant has its own idempotency keys.
DROP INDEX tasks_keys;
CREATE UNIQUE INDEX tasks_keys ON tasks (idempotency_key, COALESCE(tenant, '')) WHERE idempotency_key IS NOT NULL;
