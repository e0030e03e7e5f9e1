"""The repository and the project that a command's current folder lies in."""

from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import projects
from crewboard.domain.projects import Project


def project(session: Session) -> Project | None:
    with session.read() as tx:
        own = [one for one in projects.everything(tx) if one.host == session.home.host]
    folders = checkouts(session) if own else []
    return next((one for one in own if one.repository in folders), None)


def checkouts(session: Session) -> list[str]:
    """Return the checkouts of the repository that the current folder is in, its own first."""
    import shutil

    from crewboard.workspaces.git.commands import Git  # a board with no project needs neither

    if not shutil.which("git"):
        return []
    git = Git(Path())
    top = git.run("rev-parse", "--show-toplevel", allow=[128])[1]
    if not top or Path(top).is_relative_to(session.home.boards) or not git.commit("HEAD"):
        return []
    return [top, *git.worktrees()]
