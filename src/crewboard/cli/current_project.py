"""The project that `kanban run` works on when none is named: the one that the current folder lies in."""

import shutil
import sys
from pathlib import Path

from crewboard.access.session import Session
from crewboard.domain.projects import Project
from crewboard.rendering.terminal import tell
from crewboard.verbs.projects import add_project, list_projects
from crewboard.workspaces.git.commands import Git


def find(session: Session, *, may_ask: bool) -> str | None:
    """Return its name. In a repository that is no project, offer to add it, or else say how to."""
    checkouts = _checkouts(session)
    if not checkouts:
        return None
    own = [one for one in list_projects(session) if one.host == session.home.host]
    project = next((one for one in own if one.repository in checkouts), None)
    if not project and may_ask and sys.stdin.isatty() and sys.stderr.isatty():
        project = _offer(session, checkouts[0])
    if not project:
        tell(f"The crew does not see the code in {checkouts[0]}. To have it work there: kanban projects add")
        return None
    tell(f'Working on the project "{project.name}". For a goal that is not about it, add --project "".')
    return project.name


def _checkouts(session: Session) -> list[str]:
    """Return the checkouts of the repository that the current folder is in, its own first."""
    if not shutil.which("git"):
        return []
    git = Git(Path())
    top = git.run("rev-parse", "--show-toplevel", allow=[128])[1]
    if not top or Path(top).is_relative_to(session.home.boards) or not git.commit("HEAD"):
        return []
    lines = git.names("worktree", "list", "--porcelain", "-z")
    return [top, *(line.removeprefix("worktree ") for line in lines if line.startswith("worktree "))]


def _offer(session: Session, repository: str) -> Project | None:
    tell(f"{repository} is a git repository. As a project, it is set up and tested now, and the crew works on it.")
    print("Add it as a project? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        return None
    return add_project(session, repository)
