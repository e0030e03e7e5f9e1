"""The names of the profiles that the board's own rules know."""

ORCHESTRATOR = "orchestrator"
