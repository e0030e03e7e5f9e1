"""Where an agent's tools may read and write."""

import os
import shutil
from pathlib import Path
from uuid import uuid4

from crewboard.agent.job import Job
from crewboard.agent.running import Running
from crewboard.domain.errors import Forbidden, Invalid


def _resolved(job: Job, path: str) -> Path:
    if "\0" in path:
        raise Invalid("A path cannot hold a NUL character.")
    job.state(Running).pause()
    real = Path(os.path.realpath(job.workspace / path))
    # At a loop of links `realpath` stops following them, and only tidies the rest of the path.
    if any(part.is_symlink() for part in (real, *real.parents)):
        raise Invalid(f"{path} leads through a loop of links.")
    return real


def roots(job: Job) -> list[Path]:
    return [root.resolve() for root in (job.workspace, *job.readable)]


def readable(job: Job, path: str) -> Path:
    """Return the real path, or raise if the agent may not read it."""
    real = _resolved(job, path)
    if not any(map(real.is_relative_to, roots(job))):
        raise Forbidden(f"{path} is out of reach. You may read your workspace and the paths that your card names.")
    return real


def writable(job: Job, path: str) -> Path:
    """Return the real path, or raise if the agent may not write a file there."""
    real = _resolved(job, path)
    workspace = job.workspace.resolve()
    if not real.is_relative_to(workspace):
        raise Forbidden(f"{path} is outside your workspace. Write inside {workspace}.")
    if ".git" in (part.lower() for part in real.relative_to(workspace).parts):
        raise Forbidden(f"{path} belongs to git, which runs what it finds there. Write elsewhere in your workspace.")
    if real.is_dir():
        raise Invalid(f"{path} is a folder. Name a file.")
    return real


def replace(target: Path, data: bytes) -> None:
    """Write a file in one step, so that a worker killed halfway leaves the old file whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    new = target.with_name(f".new-{uuid4().hex}")
    try:
        with new.open("xb") as file:
            if target.exists():
                shutil.copymode(target, new)
            file.write(data)
        new.replace(target)
    finally:
        new.unlink(missing_ok=True)
