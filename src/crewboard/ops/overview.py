"""What the dashboard shows of a whole board."""

from dataclasses import dataclass

from crewboard.board import events, state
from crewboard.ops.session import Session


@dataclass
class Masthead:
    name: str
    boards: list[str]
    paused: str | None
    last_event: int


def masthead(session: Session) -> Masthead:
    boards = session.catalog.names()
    with session.read() as tx:
        return Masthead(state.name(tx), boards, state.paused(tx), events.latest_id(tx))
