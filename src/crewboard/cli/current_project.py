"""The project that `kanban run` works on when none is named: the one that the current folder lies in."""

import sys

from crewboard.access.session import Session
from crewboard.domain.projects import Project
from crewboard.rendering.terminal import tell
from crewboard.services import current_folder
from crewboard.verbs.projects import add_project


def find(session: Session, *, may_ask: bool) -> str | None:
    """Return its name. In a repository that is no project, offer to add it, or else say how to."""
    checkouts = current_folder.checkouts(session)
    if not checkouts:
        return None
    project = current_folder.project(session)
    if not project and may_ask and sys.stdin.isatty() and sys.stderr.isatty():
        project = _offer(session, checkouts[0])
    if not project:
        tell(f"The crew does not see the code in {checkouts[0]}. To have it work there: kanban projects add")
        return None
    tell(f'Working on the project "{project.name}". For a goal that is not about it, add --project "".')
    return project.name


def _offer(session: Session, repository: str) -> Project | None:
    tell(f"{repository} is a git repository. As a project, it is set up and tested now, and the crew works on it.")
    print("Add it as a project? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        return None
    return add_project(session, repository)
