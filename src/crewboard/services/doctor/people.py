"""The check of the home's people. A home that has none gets no line."""

from crewboard.access.session import Session
from crewboard.board import credentials, people
from crewboard.board.credentials import Kind
from crewboard.domain import clock
from crewboard.domain.text import count, some
from crewboard.services.doctor.findings import Finding, Findings

_SOON = 7 * 86400


def check(session: Session) -> Findings:
    with session.home_read() as tx:
        names = [person.name for person in people.everyone(tx)]
        working = {kind: credentials.working(tx, kind) for kind in Kind}
        now = tx.now
    if not names:
        return
    nouns = {Kind.TOKEN: "token", Kind.SESSION: "session", Kind.INVITE: "open invitation", Kind.CHAT: "chat account"}
    counts = ", ".join(count(len(working[kind]), noun) for kind, noun in nouns.items())
    yield Finding("ok", "people", f"{len(names):,} beside the owner, with {counts}.")
    let_in = {one.person for found in working.values() for one in found}
    if left_out := [name for name in names if name not in let_in]:
        message = f"These have no way to get in: {some(left_out)}."
        yield Finding("note", "people", message, f"kanban users invite {left_out[0]}")
    for token in working[Kind.TOKEN]:
        if token.expires_at and token.expires_at < now + _SOON:
            message = f'The token "{token.name}" expires in {clock.span(token.expires_at - now)}.'
            yield Finding("note", "people", message, f"kanban tokens create --user {token.person}")
