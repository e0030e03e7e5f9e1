"""Snapshots of `dir:` workspaces, and putting back what a run changed there."""
