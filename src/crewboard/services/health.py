"""Whether anything is there to start a board's cards."""

from crewboard.access.session import Session
from crewboard.board import pausing, queue
from crewboard.domain.lazy_dataclasses import dataclass
from crewboard.processes.locks import GATEWAY, HomeLock, dispatcher_of


def unattended(session: Session) -> bool:
    """Return whether assigned cards are ready and nothing is there to start them."""
    if is_worked(session):
        return False
    with session.read() as tx:
        return not pausing.paused(tx) and queue.any_ready(tx)


def is_worked(session: Session) -> bool:
    if dispatcher_of(session.home, session.board):
        return True
    if not session.in_fleet:
        return False
    from crewboard.board.hosts import known

    with session.read() as tx:
        return any(host.state == "up" for host in known(tx))


@dataclass
class Health:
    """Whether a board's cards can start. A dispatcher is the gateway's, or one that is embedded in a command."""

    gateway: bool
    dispatcher: bool
    paused: str | None


def health(session: Session) -> Health:
    with session.read() as tx:
        paused = pausing.paused(tx)
    gateway = HomeLock(session.home, GATEWAY).notice()
    return Health(bool(gateway.get("ready")), is_worked(session), paused)


def check_readable(session: Session) -> None:
    """Raise if the board's database cannot be read."""
    with session.read():
        pass
