"""`kanban demo`."""

from crewboard.access.session import Session
from crewboard.calls.registry import Access, verb


@verb(access=Access.HOST)
def demo(session: Session, folder: str | None = None) -> str:
    """Watch a crew of small programs examine real files. It needs no key and no network.

    Args:
        folder: The files to examine. Otherwise, five packages of Python's standard library.
    """
    from crewboard.cli.demo import show

    return show.run(session, folder)
