"""Checks that this host's projects can still be worked on. No set-up or check is run."""

from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import forge_polls, projects
from crewboard.domain.errors import CrewboardError
from crewboard.domain.projects import Project
from crewboard.domain.records import is_human
from crewboard.services import assignees, project_edits, project_forges
from crewboard.services.doctor.findings import Finding, Findings, guarded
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
        if project.forge:
            yield from guarded(f"forge of {project.name}", _check_forge(session, project))


def _check_forge(session: Session, project: Project) -> Findings:
    subject = f"forge of {project.name}"
    with session.read() as tx:
        last = forge_polls.get(tx, project.name)
        is_limited = last.limited_until > tx.now
    if not is_limited:
        project_forges.require_access(session, project)
    if project.assignee:
        assignees.find(session, project.assignee)
    if last.trouble:
        fix = "It is tried again by itself while a gateway runs, or now with `kanban dispatch`."
        yield Finding("problem", subject, f"The last look at it failed. {last.trouble}", fix)
    else:
        yield Finding("ok", subject, f"{project.forge_url} accepts the token.")


def _signing_trouble(project: Project) -> str | None:
    try:
        commits.try_signing(Git(Path(project.repository)))
    except CrewboardError as error:
        return str(error)
    return None


def _trouble(session: Session, project: Project) -> str | None:
    try:
        project_edits.require_repository(project)
        if project.reviewer and not is_human(project.reviewer):
            assignees.find(session, project.reviewer)
    except CrewboardError as error:
        return str(error)
    return None
