"""Making commits as the user's own git would: with their author, signature and conventions."""

from collections.abc import Sequence

from crewboard.workspaces.git.commands import Git
from crewboard.workspaces.git.user_settings import UserSettings


def make(source: Git, tree: str, parents: Sequence[str], message: str) -> str:
    """Write a commit to the user's repository, and return it. No ref moves."""
    settings = UserSettings(source)
    name, email = settings.identity("kanban")
    identity = ("-c", f"user.name={name}", "-c", f"user.email={email}")
    signed = ["-S"] if settings.is_on("commit.gpgsign") else []
    after = (word for parent in parents for word in ("-p", parent))
    return source(*identity, "commit-tree", *signed, tree, *after, feed=message)
