"""`kanban demo`."""

from crewboard.access.session import Session
from crewboard.calls.registry import verb
from crewboard.calls.verb import TERMINAL_ONLY, Permission, Section


@verb(permission=Permission.ADMIN, surfaces=TERMINAL_ONLY, section=Section.START, rank=1)
def demo(session: Session, folder: str | None = None) -> str:
    """Watch a crew of small programs examine real files. It needs no key and no network.

    Args:
        folder: The files to examine. Otherwise, five packages of Python's standard library.
    """
    from crewboard.cli.demo import show

    return show.run(session, folder)
