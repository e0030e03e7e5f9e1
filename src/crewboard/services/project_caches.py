"""Removing the package caches that no card is using."""

from crewboard.access.session import Session
from crewboard.board import projects
from crewboard.workspaces import erasing, package_caches


def collect(session: Session) -> int:
    """Remove this host's cache of each project and tenant that has no unfinished card. Return how many went."""
    found = set(package_caches.root(session.home, session.board).glob("*/*"))
    with session.read() as tx:
        for project in projects.everything(tx):
            for task in projects.unfinished(tx, project.name):
                found.discard(package_caches.location(session.home, session.board, project.name, task.tenant))
                found.discard(package_caches.for_landing(session.home, session.board, project.name, task.tenant))
    for cache in found:
        erasing.remove(cache)
    return len(found)


def remove(session: Session, project: str) -> None:
    """Remove the project's caches, those of every tenant."""
    erasing.remove(package_caches.location(session.home, session.board, project, None).parent)
