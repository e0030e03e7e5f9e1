"""Fetching a project's base from its remote and pushing to it, with the credentials of whoever runs the dispatcher."""

import os
from collections.abc import Mapping
from pathlib import Path

from crewboard.domain.errors import Conflict
from crewboard.domain.projects import Project
from crewboard.workspaces.git import bases, stale_locks
from crewboard.workspaces.git.commands import QUIET_FETCH, Git

_FOR_REMOTES = ("GIT_SSH", "GIT_ASKPASS", "GIT_SSL_", "GIT_PROXY_", "GIT_HTTP_", "GIT_CONFIG_")


def for_remotes(project: Project, more: Mapping[str, str] | None = None) -> Git:
    """Return git with the variables that it needs to reach a remote, and `more`."""
    variables = {name: value for name, value in os.environ.items() if name.startswith(_FOR_REMOTES)}
    variables.update(more or {})
    return Git(Path(project.repository), GIT_TERMINAL_PROMPT="0", **variables)


def fetch(project: Project, git: Git | None = None) -> str:
    """Return the commit that the remote's base is at now."""
    remote, theirs, tracking = bases.upstream(project)
    git = git or for_remotes(project)
    stale_locks.clear(git.common / f"{tracking}.lock")
    git("fetch", *QUIET_FETCH, "--", remote, f"+{theirs}:{tracking}")
    return bases.tip(project)


def send(git: Git, remote: str, commit: str, ref: str) -> None:
    """Push one commit to one ref, never by force."""
    if any(git.path("lfs/objects").glob("*")):  # hooks are off, and LFS uploads from one
        git("lfs", "push", remote, commit)
    git("push", "--no-follow-tags", "--recurse-submodules=no", "--", remote, f"{commit}:{ref}")


def push(project: Project, old: str, new: str) -> bool:
    """Move the remote's base forward, never by force. Return False if someone else has moved it from `old`."""
    remote, theirs, tracking = bases.upstream(project)
    git = for_remotes(project)
    try:
        send(git, remote, new, theirs)
    except Conflict:
        now = fetch(project)
        if now == old:
            raise
        return git.includes(now, new)  # only the reply may have been lost
    git("update-ref", tracking, new)
    return True
