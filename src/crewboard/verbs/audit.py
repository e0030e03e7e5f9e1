"""The verb that reads the record of calls."""

from collections.abc import Iterator, Sequence

from crewboard.access.session import Session
from crewboard.board.audit import AuditEntry, newest
from crewboard.calls.parameters import PageSize
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, Permission, Section
from crewboard.domain import clock
from crewboard.rendering.style import Style, line, table
from crewboard.services import input_limits


def _render(entries: Sequence[AuditEntry], style: Style) -> Iterator[str]:
    rows = [
        [clock.local(one.called_at), line(one.actor), one.surface, one.outcome, one.verb, line(one.subject)]
        for one in entries
    ]
    return table(rows, style) if rows else iter(["Nothing is recorded yet."])


@verb(permission=Permission.ADMIN, reads=True, surfaces=ON_HOST, section=Section.MAINTAIN, render=_render)
def audit(session: Session, *, limit: PageSize = 50) -> list[AuditEntry]:
    """Show who changed this board, who administered the home and who was refused, oldest first.

    Args:
        limit: How many of the latest calls.
    """
    input_limits.number("limit", limit, least=1)
    with session.read() as tx:
        entries = newest(tx, limit)
    with session.home_read() as tx:
        entries += newest(tx, limit)
    entries.sort(key=lambda entry: entry.called_at, reverse=True)
    return entries[:limit][::-1]
