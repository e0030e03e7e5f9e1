"""The lander: the process that merges a project's approved work, checks it, and moves the base."""
