"""Worktree workspaces: a task's own checkout of the user's repository, and the branch that its work goes to."""
