"""A task's workspace: reading what was typed for it, finding it, making it and removing it."""

import os
from pathlib import Path

from crewboard.domain.errors import Invalid, phrase
from crewboard.domain.records import Task
from crewboard.domain.states import WorkspaceKind
from crewboard.settings.home import Home

REVIEWED_DIFF = "changes.diff"  # in a reviewer's folder
RESOLUTION_DIFF = "resolution.diff"  # beside it, after work could not land


def named(path: str, *, remote: bool) -> Path:
    """Return the path that a person typed. One who is not at this host's command line has no current folder."""
    if remote and not os.path.isabs(os.path.expanduser(path)):
        raise Invalid(
            phrase('"{path}" is a relative path, and there is no current folder here. Give the full path.', path=path)
        )
    return Path(os.path.expanduser(path)).absolute()


def parse(home: Home, spec: str, *, remote: bool = False) -> tuple[WorkspaceKind, str | None]:
    """Read "scratch", "dir:PATH" or "worktree[:REPO]"."""
    kind, _, path = spec.strip().partition(":")
    if kind.lower() == WorkspaceKind.SCRATCH and not path:
        return WorkspaceKind.SCRATCH, None
    if kind.lower() == WorkspaceKind.WORKTREE:
        return WorkspaceKind.WORKTREE, os.path.realpath(named(path, remote=remote)) if path else None
    if kind.lower() != WorkspaceKind.DIR or not path:
        raise Invalid(
            phrase('"{text}" is not a workspace. Write scratch, dir:PATH, worktree or worktree:REPO.', text=spec)
        )
    folder = Path(os.path.realpath(named(path, remote=remote)))
    if folder.exists() and not folder.is_dir():
        raise Invalid(phrase("{folder} is not a folder.", folder=folder))
    places = (home.boards, home.database, home.profiles, home.removed, home.incoming, home.live, home.env, home.config)
    own = [path.resolve() for path in places]
    if any(path.is_relative_to(folder) or folder.is_relative_to(path) for path in own) or folder == home.threads:
        raise Invalid(
            phrase(
                "{folder} overlaps the board's own files and keys in {home}. Choose another folder.",
                folder=folder,
                home=home.path,
            )
        )
    return WorkspaceKind.DIR, str(folder)


def location(home: Home, board: str, task: Task) -> Path:
    if task.workspace_kind is WorkspaceKind.DIR and task.workspace_path:
        return Path(task.workspace_path)
    return home.workspaces(board) / task.id


def is_real(folder: Path) -> bool:
    """Return whether it is a folder, and no link to one."""
    return folder.is_dir() and not folder.is_symlink()


def prepare(home: Home, board: str, task: Task) -> Path:
    folder = location(home, board, task)
    if os.path.realpath(folder) != str(folder):
        raise Invalid(f"The workspace {folder} has been replaced by a link. Remove the link, then retry the card.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def collect(home: Home, board: str, task_id: str) -> bool:
    """Remove a scratch folder. The path is built here and never read from a card, so it is always the board's own."""
    import shutil

    folder = home.workspaces(board) / task_id
    if not is_real(folder):
        return False
    shutil.rmtree(folder, ignore_errors=True)
    return not folder.exists()
