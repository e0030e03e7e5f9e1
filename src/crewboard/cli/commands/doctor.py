"""`kanban doctor`."""

from crewboard.access.session import Session
from crewboard.calls.registry import Access, verb


@verb(access=Access.HOST, keeps_secrets=True)  # masking needs the settings, which may be what is broken
def doctor(session: Session, *, probe: bool = False) -> object:
    """Check the home, databases, gateway, profiles, chats and cards, and give the fix for each problem.

    It repairs nothing, and fails if it finds a problem. It sends no request to a model or a chat platform.

    Args:
        probe: Also send one short request to each model, to try its key.
    """
    from crewboard.cli.doctor import examine

    return examine(session, probe=probe)
