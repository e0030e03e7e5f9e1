"""A board's events, in batches as they commit."""

import time
from collections.abc import Iterator
from contextlib import closing

from crewboard.access.session import Session
from crewboard.board import events
from crewboard.domain.records import Event

TICK = 2.0  # covers a lost wake-up


def changes(session: Session, after: int, until: float = float("inf"), tick: float = TICK) -> Iterator[list[Event]]:
    """Batches of the events after `after`, as they commit, up to a `time.monotonic()`. An idle tick is empty."""
    with closing(session.catalog.listen()) as listener:
        while True:
            with session.read() as tx:
                batch = events.since(tx, after)
            yield batch
            if time.monotonic() >= until:
                return
            if batch:
                after = batch[-1].id
            else:
                listener.wait(min(tick, until - time.monotonic()))
