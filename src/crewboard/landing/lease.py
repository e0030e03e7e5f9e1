"""Being a project's one lander."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from crewboard.access.session import Session
from crewboard.board import merge_queue
from crewboard.board.connection import Tx
from crewboard.board.merge_queue import Lander, Lease, LeaseLost
from crewboard.domain.errors import StorageError
from crewboard.processes import process_trees


def marks(session: Session, project: str) -> dict[str, str]:
    """Return the variable that tells the processes of a project's lander from all others."""
    return {"KANBAN_LANDER": f"{session.home.path} {session.board} {project}"}


def is_live(session: Session, lease: Lease | None) -> bool:
    """Return whether its lander is still at work. Of another host's, only the lease can tell."""
    if not lease or lease.has_lapsed:
        return False
    return not _is_here(session, lease.lander) or bool(process_trees.find(lease.lander.pid, lease.lander.born))


def _is_here(session: Session, lander: Lander) -> bool:
    return not session.in_fleet or lander.host == session.home.host


def kill(session: Session, lander: Lander) -> None:
    """Kill a lander of this host at once. The next one ends whatever it has left running."""
    if _is_here(session, lander) and process_trees.find(lander.pid, lander.born):
        with suppress(ProcessLookupError):
            os.kill(lander.pid, signal.SIGKILL)


def end(session: Session, project: str, lander: Lander) -> None:
    """End a lander of this host, and whatever it has left running."""
    if _is_here(session, lander):
        tree = process_trees.Tree(lander.pid, lander.born, marks(session, project))
        process_trees.end([tree], session.settings.grace_seconds)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off a request to stop, also for the programs started inside, so that no checkout is left half changed."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class Holder:
    """This process, as the lander of a project."""

    def __init__(self, session: Session, project: str) -> None:
        self.session = session
        self.project = project
        self._lander = Lander(session.home.host, os.getpid(), process_trees.born(os.getpid()))

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Take the lease and keep it. Raise `LeaseLost` if another lander has it."""
        with self.session.write() as tx:
            last = merge_queue.leases(tx).get(self.project)
            if is_live(self.session, last):
                raise LeaseLost(f'Another process lands the work of "{self.project}".')
            merge_queue.take(tx, self.project, self._lander)
        done = threading.Event()
        with uninterrupted():  # a thread keeps this, and so leaves the signal to the main one
            threading.Thread(target=self._keep, args=(done,), daemon=True).start()
        try:
            if last:
                end(self.session, self.project, last.lander)
            os.environ.update(marks(self.session, self.project))
            yield
        finally:
            done.set()
            with self.write() as tx:
                merge_queue.leave(tx, self.project)

    @contextmanager
    def write(self) -> Iterator[Tx]:
        with self.session.write() as tx:
            self.renew(tx)
            yield tx

    def renew(self, tx: Tx) -> None:
        merge_queue.renew(tx, self.project, self._lander)

    def _keep(self, done: threading.Event) -> None:
        with suppress(LeaseLost), self.session.on(self.session.board) as own:
            while not done.wait(own.settings.lease_seconds / 3):
                with suppress(StorageError), own.write() as tx:
                    self.renew(tx)
