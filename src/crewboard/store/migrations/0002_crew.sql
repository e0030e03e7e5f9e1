-- When a chat message was written, by its platform's clock. 0 if that is not known.
ALTER TABLE inbox ADD COLUMN sent_at DOUBLE PRECISION NOT NULL DEFAULT 0;
