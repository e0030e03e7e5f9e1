"""Checking what a person typed for a project's forge."""

from pathlib import Path
from typing import NamedTuple

from crewboard.access.session import Session
from crewboard.board import projects
from crewboard.domain.errors import Conflict, Invalid
from crewboard.domain.projects import ForgeKind, Land, Project
from crewboard.forges import addresses
from crewboard.services import assignees, project_edits
from crewboard.workspaces.git import bases
from crewboard.workspaces.git.commands import Git

_LONGEST_LABEL = 50


class Typed(NamedTuple):
    """None leaves a value as it is."""

    forge: str | None
    url: str | None
    label: str | None
    assignee: str | None


def change(session: Session, project: Project, typed: Typed) -> None:
    """Give the project a forge if its pull requests or its label need one, and see that the token works there."""
    had_forge = project.forge is not None
    _change_label(session, project, typed)
    if project.land is not Land.PR and not project.label:
        if typed.forge or typed.url:
            raise Invalid("A forge is for pull requests and issues. Add --land pr or --label LABEL.")
        project.forge = None
        project.forge_url = None
        return
    if had_forge and not (typed.forge or typed.url):
        return
    url = addresses.page(typed.url or project.forge_url or _remote_url(project))
    project.forge_url = url
    project.forge = ForgeKind(typed.forge) if typed.forge else addresses.kind(url) or project.forge
    if not project.forge:
        raise Invalid(f"Say what runs at {addresses.server(url)}: --forge github or --forge gitea")
    _refuse_second_server(session, project, addresses.server(url))
    require_access(session, project)


def require_access(session: Session, project: Project) -> None:
    from crewboard.forges import connecting  # it loads the HTTP client

    with connecting.connect(project, session.current.variables) as forge:
        forge.require_access()


def _change_label(session: Session, project: Project, typed: Typed) -> None:
    if typed.label is not None:
        project.label = typed.label.strip() or None
    if not project.label:
        if typed.assignee:
            raise Invalid("--assignee says who gets labelled issues. Add --label LABEL.")
        project.assignee = None
        return
    if "," in project.label or len(project.label) > _LONGEST_LABEL:
        raise Invalid(f"Give one label, with no comma and at most {_LONGEST_LABEL} characters.")
    name = (typed.assignee or project.assignee or "coder").strip().lower()
    project_edits.create_if_starter(session, name)
    project.assignee = assignees.find(session, name).name
    if project.assignee == project.reviewer:
        raise assignees.self_review(project.assignee)


def _remote_url(project: Project) -> str:
    remote = bases.upstream(project)[0]
    url = Git(Path(project.repository)).run("remote", "get-url", "--", remote, allow=[2])[1]
    if not url:
        raise Invalid(f'{project.repository} has no remote "{remote}", so it has no forge. Add the remote first.')
    return url


def _refuse_second_server(session: Session, project: Project, server: str) -> None:
    """Refuse to send one server the token that is meant for another."""
    with session.read() as tx:
        others = [one for one in projects.everything(tx) if one.name != project.name and one.host == project.host]
    for other in others:
        if other.forge is project.forge and other.forge_url and addresses.server(other.forge_url) != server:
            raise Conflict(
                f'This home\'s {project.forge} token is for {addresses.server(other.forge_url)}, which "{other.name}" '
                f"uses. Use another home for {server}."
            )
