"""The home folder that a coding agent has for one card. It keeps the agent's sessions between the card's runs."""

import os
import shlex
import shutil
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import tasks
from crewboard.domain.errors import NotFound
from crewboard.domain.records import Run
from crewboard.domain.states import Status
from crewboard.profiles.presets import Preset
from crewboard.settings.checked_paths import CheckedPath
from crewboard.workspaces import temporary


def make(session: Session, run: Run) -> Path:
    """Return the home for a run's card and profile. A mark beside it says that it holds what this run read."""
    folder = session.home.agent_homes(session.board) / run.task_id / (run.profile or "")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.with_name(f"{run.id}.run").touch()
    return folder.resolve()


def copy_in(home: Path, preset: Preset, variables: Mapping[str, str]) -> None:
    """Give the agent the user's settings and login as they are now, in place of what it made of the last ones."""
    for name in (*preset.settings, preset.login):
        clear(home, name)
        original = preset.users_file(name, variables)
        if original.is_file():
            CheckedPath(home / name).save(original.read_bytes())


def keep_path(home: Path, path: str) -> None:
    """Have the agent's login shells keep this PATH, which the system's profile would replace."""
    for name in (".bash_profile", ".profile", ".zprofile"):
        clear(home, name)
        CheckedPath(home / name).save(os.fsencode(f"export PATH={shlex.quote(path)}\n"))


def clear(home: Path, name: str) -> None:
    """Remove a file of an agent that is not running, and any link that it put on the way there."""
    path = home
    for part in Path(name).parts:
        path = path / part
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
            return
    _remove(path)


def collect(session: Session) -> None:
    """Remove the homes of archived cards."""
    for folder in sorted(session.home.agent_homes(session.board).glob("t_*")):
        with suppress(NotFound, OSError):  # a purge takes its own cards' homes
            with session.read() as tx:
                task = tasks.find(tx, folder.name)
            if task.status is Status.ARCHIVED:
                _remove(folder)


def erase(session: Session, purged: Container[str]) -> None:
    """Remove the homes of cards that lost a run's log to a purge, as their sessions hold the same words."""
    for mark in sorted(session.home.agent_homes(session.board).glob("t_*/*.run")):
        if f"logs/{mark.parent.name}-{mark.stem}" in purged and mark.exists():
            _remove(mark.parent)


def _remove(folder: Path) -> None:
    temporary.make_writable(folder)
    shutil.rmtree(folder)
