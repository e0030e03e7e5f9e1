"""Taking a board out of its home: moving it aside and back, or erasing it."""

from contextlib import closing, suppress
from dataclasses import dataclass

from crewboard.access.session import Session
from crewboard.board import pausing, runs, tasks
from crewboard.board.connection import Damaged, Tx
from crewboard.board.queries import totals
from crewboard.domain.errors import Conflict, NotFound, phrase
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.states import Status
from crewboard.domain.text import count
from crewboard.services.removal import Removed, removal_label
from crewboard.settings.config_files import read_text, write_text
from crewboard.settings.home import DEFAULT_BOARD

_NOTE = "removed-board"  # in a removed board's folder: its short name, which the label cuts


@dataclass
class RemovedBoard:
    slug: str
    label: str
    removed_at: float


@dataclass
class Erased:
    name: str
    erased: bool = True

    def __str__(self) -> str:
        return (
            f'Erased the board "{self.name}". Your dir: folders and git branches stay, '
            "as do backups, exports and the copies that other hosts have."
        )


def move_aside(session: Session, board: str) -> Removed:
    """Move the board to the home's `removed` folder. A damaged one can be moved too, even the default."""
    if board == DEFAULT_BOARD:
        with suppress(Damaged), closing(session.catalog.open(board)) as connection:
            connection.check()
            raise Conflict("The default board cannot be removed.")
    with suppress(Damaged), session.on(board) as other, other.write() as tx:
        _close(other, tx)
    aside = session.home.removed / _retire(session, board)
    aside.mkdir(exist_ok=True)
    write_text(aside / _NOTE, board)
    return Removed(board, str(aside))


def removed(session: Session) -> list[RemovedBoard]:
    """Return the boards that this host moved aside, latest first."""
    notes = session.home.removed.glob(f"*/{_NOTE}")
    found = [RemovedBoard(read_text(note).strip(), note.parent.name, note.stat().st_mtime) for note in notes]
    return sorted(found, key=lambda one: one.removed_at, reverse=True)


def bring_back(session: Session, typed: str) -> str:
    """Put back the removed board with this label, or the latest with this short name. Return its short name."""
    found = next((one for one in removed(session) if typed.strip().lower() in (one.slug, one.label)), None)
    if not found:
        raise NotFound(f'No removed board is called "{typed[:80]}". `kanban boards removed` lists them.')
    if found.slug in session.catalog.names():
        raise Conflict(phrase('There is another board "{board}" now. Remove that one first.', board=found.slug))
    session.catalog.reinstate(found.slug, found.label)
    (session.catalog.folder(found.slug) / _NOTE).unlink()
    with session.on(found.slug) as other, other.write() as tx:
        pausing.resume(tx, other.actor_name(tx))  # a pause keeps its first reason
        pausing.pause(tx, Reason(Code.BOARD_RESTORED), other.actor_name(tx))
    return found.slug


def erase(session: Session, board: str) -> Erased:
    """Erase a board whose cards have all ended: its database, its folder and its part of the shared store."""
    from crewboard.services import file_storage
    from crewboard.workspaces import erasing

    if board == DEFAULT_BOARD:
        raise Conflict("The default board cannot be erased. `kanban purge` erases cards.")
    folder = session.catalog.folder(board)
    if folder.is_symlink():
        raise Conflict(f"{folder} is a link to a folder of yours, which is not erased. Leave out --delete.")
    with session.on(board) as other:
        store = file_storage.agreed_store(other)
        with other.write() as tx:
            _refuse_unfinished(tx)
            task_ids = set(tasks.matching(tx, tasks.Filter(archived=True), "created", None, 0))
            _close(other, tx)
    if store:  # first, so that the command can be repeated if the store is out of reach
        erasing.from_store(store, board, task_ids)  # not those of an earlier board of this name
    label = _retire(session, board)
    session.catalog.erase_retired(label)
    erasing.remove(session.home.removed / label)
    return Erased(board)


def _refuse_unfinished(tx: Tx) -> None:
    by_status, _ = totals.counts(tx)
    unfinished = sum(number for status, number in by_status.items() if status != Status.DONE)
    if unfinished:
        raise Conflict(
            f'"{tx.board}" has {count(unfinished, "unfinished card")}, so nothing was erased. '
            "Cancel them first, or leave out --delete to move the board aside."
        )


def _close(board: Session, tx: Tx) -> None:
    """Let no more cards start. Refuse while any runs."""
    if live := runs.live(tx):
        raise Conflict(f'"{tx.board}" has {count(len(live), "running card")}. Cancel or wait for them first.')
    pausing.pause(tx, Reason(Code.BOARD_REMOVED), board.actor_name(tx))


def _retire(session: Session, board: str) -> str:
    """Take the board off the list, and return the label that it is kept under."""
    label = removal_label(board)
    session.catalog.retire(board, label)
    if session.home.switched_board().lower() == board:
        session.home.current_board.unlink()
    return label
