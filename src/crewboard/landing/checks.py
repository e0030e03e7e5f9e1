"""Checking a merged commit, in a checkout that is kept from one landing to the next."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from crewboard.access.session import Session
from crewboard.domain.projects import Project
from crewboard.domain.records import Task
from crewboard.services import project_checkouts
from crewboard.services.project_checkouts import Result
from crewboard.workspaces import erasing, package_caches
from crewboard.workspaces.git import checkouts
from crewboard.workspaces.git.commands import Git
from crewboard.workspaces.git.tenancy import Share


def run(
    session: Session, project: Project, tenant: str | None, commit: str, cards: Sequence[Task], hosts: Sequence[str]
) -> Result:
    """Run the project's check on the commit, then each other check that one of the cards has.

    They reach `hosts` as well as those on the project's list.
    """
    own_checks = {card.check: card for card in cards if card.check not in (None, project.verify)}
    if not (project.verify or own_checks):
        return Result()
    folder = package_caches.for_landing(session.home, session.board, project.name, tenant) / "checkout"
    repository = Path(project.repository)
    checkouts.make(repository, commit, folder, Share(session.home, session.board, Git(repository), tenant))
    widened = replace(project, terminal_hosts=[*project.terminal_hosts, *hosts])
    for_setup = widened if project.terminal_hosts else project  # with no list, it has the whole network
    result = project_checkouts.make_ready(session, for_setup, folder, tenant=tenant)
    if result.passed:
        result = project_checkouts.check(session, widened, folder, tenant=tenant)
    for card in own_checks.values():
        if result.passed:
            result = project_checkouts.check(
                session, widened, folder, tenant=tenant, command=card.verify, variables=card.verify_env
            )
    return result


def start_afresh(session: Session, project: Project, tenant: str | None) -> None:
    """Remove the checkout, with whatever earlier checks have left in it."""
    erasing.remove(package_caches.for_landing(session.home, session.board, project.name, tenant))
