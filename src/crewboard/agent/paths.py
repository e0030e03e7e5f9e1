"""Where an agent's tools may read and write. Each check returns a path that follows no link put there later."""

import os
from pathlib import Path

from crewboard.agent.job import Job
from crewboard.domain.errors import Forbidden, Invalid
from crewboard.settings.checked_paths import CheckedPath


def _resolved(job: Job, path: str) -> CheckedPath:
    if "\0" in path:
        raise Invalid("A path cannot hold a NUL character.")
    real = Path(os.path.realpath(job.workspace / path))
    # At a loop of links `realpath` stops following them, and only tidies the rest of the path.
    if any(part.is_symlink() for part in (real, *real.parents)):
        raise Invalid(f"{path} leads through a loop of links.")
    return CheckedPath(real)


def roots(job: Job) -> list[Path]:
    """Return the folders within reach. They are not resolved again, as a link in one's place would widen it."""
    return [job.workspace, *job.readable]


def readable(job: Job, path: str) -> CheckedPath:
    """Return the real path, or raise if the agent may not read it."""
    real = _resolved(job, path)
    if not any(map(real.is_relative_to, roots(job))):
        refusal = f"{path} is out of reach. You may read your workspace and the paths that your card names."
        raise Forbidden(refusal + _namesake(job, path))
    return real


def _namesake(job: Job, path: str) -> str:
    """Suggest the workspace's file of the same name. A small model often miscopies a long path."""
    file = job.workspace / Path(path).name
    if os.path.islink(file) or not os.path.isfile(file):
        return ""
    return f' Did you mean "{file.name}"?'


def writable(job: Job, path: str) -> CheckedPath:
    """Return the real path, or raise if the agent may not write a file there."""
    real = _resolved(job, path)
    workspace = job.workspace
    if not real.is_relative_to(workspace):
        raise Forbidden(f"{path} is outside your workspace. Write inside {workspace}.")
    if ".git" in (part.lower() for part in real.relative_to(workspace).parts):
        raise Forbidden(f"{path} belongs to git, which runs what it finds there. Write elsewhere in your workspace.")
    if real.is_dir():
        raise Invalid(f"{path} is a folder. Name a file.")
    return real
