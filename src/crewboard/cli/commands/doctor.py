"""`kanban doctor`."""

from typing import Any

from crewboard.access.session import Session
from crewboard.calls.registry import verb
from crewboard.calls.verb import TERMINAL_ONLY, Permission, Section


def _failure(report: Any) -> str | None:
    return None if report.ok else "Something needs fixing: see each problem above."


@verb(
    permission=Permission.ADMIN,
    reads=True,
    keeps_secrets=True,  # masking needs the settings, which may be what is broken
    surfaces=TERMINAL_ONLY,
    section=Section.START,
    failure=_failure,
)
def doctor(session: Session, *, probe: bool = False) -> object:
    """Check the home, databases, gateway, network, profiles, chats and cards, and give the fix for each problem.

    It repairs nothing, and fails if it finds a problem. It sends no request to a model or a chat platform.

    Args:
        probe: Also send one short request to each model, to try its key, and try one web search.
    """
    from crewboard.cli.doctor import examine

    return examine(session, probe=probe)
