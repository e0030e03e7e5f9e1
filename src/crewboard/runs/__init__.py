"""The life of a run, from its hand-off to its end."""
