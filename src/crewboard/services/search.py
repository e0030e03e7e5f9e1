"""Searching a board for the dashboard, and keeping the search's index up with it."""

import logging
import re
import threading
import time
from dataclasses import dataclass, replace

from crewboard.access.session import Session
from crewboard.board import search_index, tasks
from crewboard.board.connection import Tx
from crewboard.board.queries import columns, search
from crewboard.domain.errors import CrewboardError
from crewboard.domain.records import Task
from crewboard.domain.text import one_line

logger = logging.getLogger(__name__)
_BEFORE, _EXCERPT = 30, 120  # characters
_indexing = threading.Lock()


@dataclass
class Hit:
    task: Task
    excerpt: str  # the text around a word that is not in the title


def matches(session: Session, tx: Tx, wanted: tasks.Filter, limit: int) -> list[int]:
    """Return the numbers of the newest tasks that have the filter's words."""
    if len(session.actor.tenants) == 1:  # the index can then leave out the other tenants' tasks
        wanted = replace(wanted, tenant=wanted.tenant or session.actor.tenants[0])
    return search.newest(tx, wanted, limit, postgres=session.in_fleet)


def hits(session: Session, words: str, limit: int) -> list[Hit]:
    """Return the newest cards that have the words, archived ones too."""
    wanted = tasks.Filter(search=words, archived=True)
    if not wanted.words:
        return []
    with session.read() as tx:
        keep_up(session, tx)
        found = columns.numbered(tx, matches(session, tx, wanted, limit))
        return [Hit(task, _excerpt(tx, task, wanted.words)) for task in found]


def _excerpt(tx: Tx, task: Task, words: list[str]) -> str:
    for word in words:
        pattern = re.compile(re.escape(word), re.IGNORECASE)
        if pattern.search(f"{task.id} {task.title}"):
            continue
        for text in (task.body, task.result, search.comment_with(tx, task.id, word)):
            if text and (match := pattern.search(text)):
                start = max(match.start() - _BEFORE, 0)
                return ("…" if start else "") + one_line(text[start : start + 2 * _EXCERPT], _EXCERPT)
    return ""


def keep_up(session: Session, tx: Tx) -> None:
    """Have a thread bring the index up to date, if it is far behind and none is at work."""
    if not _indexing.locked() and search_index.is_behind(tx):
        threading.Thread(target=_in_background, args=[session.on(session.board)], daemon=True).start()


def _in_background(session: Session) -> None:
    if not _indexing.acquire(blocking=False):
        return
    try:
        with session:
            catch_up(session)
    except CrewboardError as error:
        logger.warning("The search's index of %s stays behind: %s", session.board, error)
    finally:
        _indexing.release()


def catch_up(session: Session) -> None:
    """Index what has changed, a short write at a time. It leaves the board's lock free for at least half the time."""
    with session.unrestricted():
        while True:
            with session.read() as tx:
                batch = search_index.next_batch(tx)
            began = time.monotonic()
            with session.unfenced() as tx:
                search_index.store(tx, batch, postgres=session.in_fleet)
            if not batch.pieces:
                return
            time.sleep(time.monotonic() - began)
