"""Trying a project's set-up and check on its base commit, before any model is paid to work with them."""

from pathlib import Path

from crewboard.access.session import Session
from crewboard.domain.errors import Invalid
from crewboard.domain.projects import Project
from crewboard.services import project_checkouts
from crewboard.workspaces.git import bases, checkouts
from crewboard.workspaces.git.commands import Git
from crewboard.workspaces.git.tenancy import Share


def try_out(session: Session, project: Project) -> None:
    """Run both in a throwaway checkout. Raise `Invalid`, with the output, unless they pass."""
    if not (project.setup or project.verify or project.copies):
        return
    source = Git(Path(project.repository))
    commit = bases.tip(project)
    share = Share(session.home, session.board, source, None)
    with project_checkouts.temporary_folder(session) as place:
        folder = place / "checkout"
        checkouts.make(source.folder, commit, folder, share)
        result = project_checkouts.make_ready(session, project, folder)
        if result.passed:
            result = project_checkouts.check(session, project, folder)
    if not result.passed:
        raise Invalid(f"Tried in a fresh checkout of {project.base} ({commit[:12]}). {result}")
