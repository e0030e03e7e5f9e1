"""The verb that reads the record of calls."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated

from crewboard.access.audit import task_ids
from crewboard.access.session import Session
from crewboard.board.audit import AuditEntry, newest
from crewboard.board.connection import Tx
from crewboard.calls.parameters import PageSize, Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, Permission, Section
from crewboard.domain import clock
from crewboard.domain.errors import Invalid
from crewboard.rendering.style import Style, line, table
from crewboard.services import input_limits


def _render(entries: Sequence[AuditEntry], style: Style) -> Iterator[str]:
    rows = [
        [clock.local(one.called_at), line(one.actor), one.surface, one.outcome, one.verb, line(one.subject)]
        for one in entries
    ]
    return table(rows, style) if rows else iter(["No such call is recorded."])


@verb(permission=Permission.ADMIN, reads=True, surfaces=ON_HOST, section=Section.MAINTAIN, render=_render)
def audit(
    session: Session,
    *,
    user: Annotated[str, Traits("NAME")] | None = None,
    card: Annotated[str, Traits("ID")] | None = None,
    since: Annotated[str, Traits("TIME")] | None = None,
    until: Annotated[str, Traits("TIME")] | None = None,
    limit: PageSize = 50,
) -> list[AuditEntry]:
    """Show who changed this board, administered the home, signed in or was refused, oldest first.

    Args:
        user: Only the calls of this person, as the record names them.
        card: Only the calls about this card.
        since: Only from this time on: how long ago, such as 2h, or a date and time.
        until: Only up to this time.
        limit: How many of the latest calls.
    """
    input_limits.number("limit", limit, least=1)
    with session.read() as tx:
        matching = partial(
            newest,
            limit=limit,
            actor=user.strip() if user else None,
            task_id=_task_id(session, tx, card) if card else None,
            since=_moment(since, tx.now) if since else None,
            until=_moment(until, tx.now) if until else None,
        )
        entries = matching(tx)
    with session.home_read() as tx:
        entries += matching(tx)
    entries.sort(key=lambda entry: entry.called_at, reverse=True)
    return entries[:limit][::-1]


def _task_id(session: Session, tx: Tx, typed: str) -> str:
    """Take a whole id as it is, since the record outlasts a card that was purged."""
    whole = task_ids([typed.strip().lower()])
    return whole[0] if whole else session.card(tx, typed).id


def _moment(typed: str, now: float) -> float:
    try:
        return now - clock.seconds(typed)
    except Invalid:
        return clock.moment(typed, now)
