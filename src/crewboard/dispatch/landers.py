"""Starting a lander for each project of this host that has work to land, or a forge to look at."""

import logging
import subprocess
import sys
import time
from collections.abc import Callable
from math import inf

from crewboard.access.session import Session
from crewboard.board import forge_polls, merge_queue
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.landing import lease

logger = logging.getLogger(__name__)
_POLL = 0.25  # a lander that is killed wakes nobody
_TO_TAKE_THE_LEASE = 30
_BROKEN = "The process that lands work failed. The dispatcher's output (gateway.log, in the background) says why."


class Landers:
    def __init__(self) -> None:
        self._children: dict[tuple[str, str], subprocess.Popen[bytes]] = {}  # by board and project
        self._started: dict[tuple[str, str], float] = {}

    @property
    def idle(self) -> bool:
        return all(child.poll() is not None for child in self._children.values())

    def inspect(self, session: Session, may_land: Callable[[str], bool]) -> float:
        """Start the landers that the board needs. Return the seconds until it next needs a look."""
        self._collect(session)
        host = session.home.host if session.in_fleet else None
        with session.read() as tx:
            wanted = merge_queue.with_work(tx, host)
            next_poll = min((wait for wait in forge_polls.waits(tx, host).values() if wait > 0), default=inf)
            leases = merge_queue.leases(tx) if wanted else {}
        if wanted and not may_land(session.board):
            wanted = []
        for project in wanted:
            if (session.board, project) not in self._children and not lease.is_live(session, leases.get(project)):
                self._start(session, project)
        return _POLL if wanted or self._children else next_poll

    def end_stuck(self, session: Session) -> None:
        """End the landers that have let their lease lapse, or live on without one. It writes nothing."""
        with session.read() as tx:
            leases = merge_queue.leases(tx)
        for held in leases.values():
            if held.has_lapsed:
                lease.kill(session, held.lander)
        holders = {(project, held.lander.pid) for project, held in leases.items()}
        for (board, project), child in self._children.items():
            is_late = time.monotonic() - self._started[board, project] > _TO_TAKE_THE_LEASE
            if board == session.board and is_late and (project, child.pid) not in holders:
                child.kill()

    def _start(self, session: Session, project: str) -> None:
        command = [sys.executable, "-P", "-m", "crewboard.landing", str(session.home.path), session.board, project]
        nothing = subprocess.DEVNULL
        child = subprocess.Popen(command, cwd="/", stdin=nothing, stdout=nothing, start_new_session=True)
        self._children[session.board, project] = child
        self._started[session.board, project] = time.monotonic()
        logger.info("%s: started the lander of %s (pid %s)", session.board, project, child.pid)

    def _collect(self, session: Session) -> None:
        """Forget the landers that have ended. One that failed holds its cards, or it would start again at once."""
        for (board, project), child in list(self._children.items()):
            if board != session.board or child.poll() is None:
                continue
            if child.returncode > 0:
                with session.unfenced() as tx:
                    merge_queue.hold_all(tx, project, Reason(Code.LANDING_ERROR, error=_BROKEN))
            del self._children[board, project]


def stop(session: Session) -> None:
    """End this host's landers of a board. The next one carries on where they were."""
    with session.read() as tx:
        leases = merge_queue.leases(tx)
    for project, held in leases.items():
        lease.end(session, project, held.lander)


def look_again(session: Session) -> None:
    """Have the board's held cards tried afresh, and its forges looked at."""
    with session.read() as tx:
        is_needed = merge_queue.any_held(tx) or forge_polls.waits(tx, None)
    if is_needed:
        with session.unfenced() as tx:
            merge_queue.look_again(tx)
            forge_polls.look_again(tx)
