"""One process per run: the supervisor, and the bodies that it can run."""
