"""Making this host and its profiles known to the others that share its database."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from crewboard.access.session import Session
from crewboard.board import hosts
from crewboard.board.hosts import Host, HostProfile
from crewboard.domain.errors import Conflict, CrewboardError, NotFound
from crewboard.processes.locks import DISPATCHER, HomeLock
from crewboard.profiles import models, profile
from crewboard.runs.open_boards import Sessions
from crewboard.services import file_storage, purging
from crewboard.services.capacity import ProfileCache

if TYPE_CHECKING:
    from crewboard.board.connection import Lock

_NAME_TIMEOUT = 25  # the server frees the lock of a host that lost its power within this time


def _name_taken(session: Session) -> Conflict:
    return Conflict(
        f'Another home is working these boards as "{session.home.host}", and each would take the other\'s workers for '
        f"dead. If this home is the copy, delete {session.home.path / 'host'}, and it gets a name of its own."
    )


@contextmanager
def own_name(session: Session) -> Iterator["Lock | None"]:
    """Keep this host's name from other homes. A holder that shows no life is waited out.

    A dispatcher of this home that has announced itself is keeping it already.
    """

    def pulse() -> float | None:
        with session.read() as tx:
            return hosts.last_pulse(tx, session.home.host)

    lock = session.catalog.lock(f"host {session.home.host}")
    if not lock:
        yield None
        return
    with closing(lock):
        before = pulse()
        began = time.monotonic()
        turn = hosts.PULSE * 1.5 if before else 0  # for a holder that lost the lock when the database restarted
        while time.monotonic() - began < turn or not lock.held():
            waited = time.monotonic() - began
            ours = HomeLock(session.home, DISPATCHER).notice()
            if "every_board" in ours:
                break
            starting = ours.get("pid") not in (None, os.getpid())  # so a sign of life may be this home's
            if (pulse() not in (before, None) and not starting) or waited > _NAME_TIMEOUT:
                raise _name_taken(session)
            time.sleep(0.1)
        yield lock


class HostRegistration:
    def __init__(self, boards: Sessions, max_workers: int | None) -> None:
        """Register this host. It refuses to join hosts whose files this one could not read."""
        self._boards = boards
        self._max_workers = max_workers
        self._told_at = 0.0
        self._told = object()
        with boards.first.read() as tx:
            is_first_store = not any(host.files for host in hosts.known(tx))
        self._files = file_storage.identity(boards.first, make=is_first_store)
        self._asked_at = time.monotonic()
        self._has_name = True
        with ExitStack() as stack:
            self._name = stack.enter_context(own_name(boards.first))
            self._join(boards.first)
            self._share_files(boards.first)
            self.close = stack.pop_all().close

    def _join(self, first: Session) -> None:
        with first.unfenced() as tx:
            known = hosts.known(tx)
            file_storage.compare(first, self._files, [host for host in known if host.files])
            for other in known:
                is_working = other.state != "down" and other.name != first.home.host
                shares_files = self._files is not None and self._files == other.files
                if is_working and not shares_files:
                    raise Conflict(
                        f"{other.name} is working these boards too, and the two hosts share no file store, so neither "
                        "could read what the other's cards hand on. Give every host the same KANBAN_FILES_URL."
                    )
            hosts.register(tx, self._describe(first, "up"))

    def _share_files(self, first: Session) -> None:
        """Upload the files from before the store was set, which are on this host alone."""
        if store := file_storage.shared_store(first):
            for board in first.catalog.names():
                with self._boards.guard(board), first.on(board) as session:
                    purging.erase_local_copies(session)  # or they would go back into the store
                    for part in ("files", "logs"):
                        file_storage.put_missing(store, board, first.home.boards / board / part)

    def has_name(self) -> bool:
        """Say whether this home still holds its name. Another may take the lock while this one is cut off."""
        if self._name and (not self._has_name or time.monotonic() - self._asked_at >= hosts.PULSE / 2):
            self._has_name = self._name.held() or self._name.held()  # the first may only find the connection lost
            self._asked_at = time.monotonic()
            if not self._has_name:
                with self._boards.guard("this host"), self._boards.first.read():
                    if not self._name.held():  # so it is not that the database is away
                        raise _name_taken(self._boards.first)
        return self._has_name

    def tell(self, state: str, served: Iterable[Session], version: object = None) -> float:
        """Register this host again if that is due, and return the seconds until it next is.

        `version` changes when the profiles do.
        """
        sessions = list(served)
        news = (state, version, [session.board for session in sessions])
        if news != self._told or time.monotonic() - self._told_at >= hosts.PULSE:
            self._told = news
            self._told_at = time.monotonic()
            for session in sessions:
                with self._boards.guard(session.board):
                    host = self._describe(session, state)
                    with session.unfenced() as tx:
                        hosts.register(tx, host)
        return self._told_at + hosts.PULSE - time.monotonic()

    def _describe(self, session: Session, state: str) -> Host:
        settings, variables, _ = session.current
        host = Host(session.home.host, state, self._max_workers or settings.max_workers, self._files)
        profiles = ProfileCache(session.home, settings, variables)
        for name in profile.names(session.home):
            offer = HostProfile("", "command", None, None, [])
            try:
                found = profiles.profile(session.board, name)
                offer.description = found.description
                offer.runs = found.body
                offer.runs_code = found.runs_code
                offer.max_workers = found.max_workers
                if found.is_agent:
                    _offer_providers(offer, profiles, session.board, name)
                if routes := profiles.routes(session.board, name, None):
                    offer.runs = str(routes[0].model)
                    offer.routes = [list(route.subjects) for route in routes]
            except NotFound:  # it works on other boards
                continue
            except CrewboardError as error:
                offer.trouble = session.current.mask(str(error))
            shortage = profiles.disk_shortage()
            if shortage and not offer.trouble:
                offer.trouble = str(shortage)
            host.roles[name] = offer
        return host


def _offer_providers(offer: HostProfile, profiles: ProfileCache, board: str, name: str) -> None:
    for model in models.any_models():
        try:
            offer.provider_routes[model] = [list(route.subjects) for route in profiles.routes(board, name, model)]
        except CrewboardError as error:
            offer.provider_troubles[model] = str(error)
