"""Checks that this host's projects can still be worked on. No set-up or check is run."""

from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import projects
from crewboard.domain.errors import CrewboardError
from crewboard.domain.projects import Project
from crewboard.domain.records import HUMAN
from crewboard.services import assignees, project_edits
from crewboard.services.doctor.findings import Finding, Findings
from crewboard.workspaces.git import commits
from crewboard.workspaces.git.commands import Git


def check(session: Session) -> Findings:
    with session.read() as tx:
        found = [project for project in projects.everything(tx) if project.host == session.home.host]
    for project in found:
        subject = f"project {project.name}"
        edit = f"kanban projects edit {project.name} --board {session.board}"
        if not Path(project.repository).is_dir():
            fix = "Put it back, or remove the project with `kanban projects rm` and add it where it is now."
            yield Finding("problem", subject, f"{project.repository} does not exist.", fix)
        elif trouble := _trouble(session, project):
            yield Finding("problem", subject, trouble, f"Put that right, or change the project: {edit}")
        elif trouble := _signing_trouble(project):
            fix = "Unlock the key in its agent, or correct user.signingkey. No card can finish until then."
            yield Finding("problem", subject, f"Its commits cannot be signed. {trouble}", fix)
        elif not project.verify:
            yield Finding("note", subject, "It has no check, so nothing tests its cards' work.", f"{edit} --check CMD")
        else:
            yield Finding("ok", subject, f"{project.repository} has the branch {project.base}.")


def _signing_trouble(project: Project) -> str | None:
    try:
        commits.try_signing(Git(Path(project.repository)))
    except CrewboardError as error:
        return str(error)
    return None


def _trouble(session: Session, project: Project) -> str | None:
    try:
        project_edits.require_repository(project)
        if project.reviewer and project.reviewer != HUMAN:
            assignees.find(session, project.reviewer)
    except CrewboardError as error:
        return str(error)
    return None
