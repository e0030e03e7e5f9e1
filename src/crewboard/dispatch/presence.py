"""Making this host and its roles known to the others that share its database."""

import time
from collections.abc import Iterable

from crewboard.board import hosts
from crewboard.board.hosts import Host, Offer
from crewboard.domain.errors import Conflict, CrewboardError, NotFound
from crewboard.ops import storage
from crewboard.ops.crew import Roles
from crewboard.ops.open_boards import Sessions
from crewboard.ops.session import Session
from crewboard.profiles import profile


class Presence:
    def __init__(self, boards: Sessions, max_workers: int | None) -> None:
        """Refuses to join hosts whose files this one could not read."""
        self._boards, self._max_workers, self._told_at, self._told = boards, max_workers, 0.0, object()
        first = boards.first
        self._files = storage.identity(first)
        with first.unfenced() as tx:
            for other in hosts.known(tx):
                if (
                    other.state != "down"
                    and other.name != first.home.host
                    and not self._files == other.files is not None
                ):
                    raise Conflict(
                        f"{other.name} is working these boards too, and the two hosts share no file store, so neither "
                        "could read what the other's cards hand on. Give every host the same KANBAN_FILES_URL."
                    )
            hosts.register(tx, self._describe(first, "up"))

    def tell(self, state: str, served: Iterable[Session], version: object = None) -> float:
        """`version` changes when the profiles do. Returns the seconds until the next sign of life is due."""
        sessions = list(served)
        news = (state, version, [session.board for session in sessions])
        if news != self._told or time.monotonic() - self._told_at >= hosts.PULSE:
            self._told, self._told_at = news, time.monotonic()
            for session in sessions:
                with self._boards.guard(session.board):
                    host = self._describe(session, state)
                    with session.unfenced() as tx:
                        hosts.register(tx, host)
        return self._told_at + hosts.PULSE - time.monotonic()

    def _describe(self, session: Session, state: str) -> Host:
        settings, variables, _ = session.current
        host = Host(session.home.host, state, self._max_workers or settings.max_workers, self._files)
        roles = Roles(session.home, settings, variables)
        for name in profile.names(session.home):
            offer = Offer("", "command", None, None, [])
            try:
                role = roles.profile(session.board, name)
                offer.description, offer.runs, offer.max_workers = role.description, role.body, role.max_workers
                if ways := roles.routes(session.board, name, None):
                    offer.runs, offer.routes = str(ways[0].model), [list(way.subjects) for way in ways]
            except NotFound:  # it works on other boards
                continue
            except CrewboardError as error:
                offer.trouble = session.current.mask(str(error))
            host.roles[name] = offer
        return host
