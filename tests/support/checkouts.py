"""Worktree cards that a test works on by hand."""

import subprocess
from pathlib import Path

from tests.support.git import git


def claimed(board, repo, **options):
    card = board.claim(board.create("card", workspace=f"worktree:{repo}", **options).id)
    return card, Path(card.workspace_path)


def shell(folder, script):
    """Run a script as a sandboxed worker would: its git has none of the user's settings."""
    environment = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/nonexistent", "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        environment |= {f"GIT_{role}_NAME": "Worker", f"GIT_{role}_EMAIL": "worker@example.org"}
    return subprocess.check_output(["sh", "-ec", script], cwd=folder, env=environment, text=True).strip()


def commit(repo, files):
    for name, text in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text)
    git(repo, "add", *files)
    git(repo, "commit", "-qm", "Add files")


def every_object(repo):
    """The bytes of all that a repository stores, on a branch or not."""
    return subprocess.check_output(["git", "-C", repo, "cat-file", "--batch-all-objects", "--batch"])
