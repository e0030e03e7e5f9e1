"""The index that says which tasks may have some words.

It knows each run of one to three characters, so it needs no spaces between words. No change to a task writes to it:
the events say which tasks have changed since, and a search reads those directly.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple
from zlib import crc32

from crewboard.board import events, tasks
from crewboard.board.connection import Tx
from crewboard.domain.states import Status
from crewboard.store import piece_index

TEXT = "id || ' ' || title || ' ' || body || ' ' || COALESCE(result, '')"
ITS_COMMENTS = "FROM comments WHERE task_id = tasks.id AND COALESCE(delivery, '') <> 'material'"
MOST_BEHIND = 500  # new tasks and events that may go by before the index is worth a write
_LONGEST_PIECE = 3
_PIECES_ASKED = 32
_BATCH_TASKS = 100
_BATCH_PIECES = 20_000  # this keeps a batch's hold on the board's lock short
_FIRST_RANGE = 2500
# Written so that the planner starts from the few new events, and not from all the tasks.
_CHANGED = "FROM events CROSS JOIN tasks WHERE events.id > ? AND tasks.id = task_id AND seq + 0 <= ?"


class Progress(NamedTuple):
    turn: int  # grows with each write, so that a batch which was read before another write is dropped
    last_task: int
    last_event: int


class Batch(NamedTuple):
    """Tasks' pieces by their numbers, and how far the index is once it has them."""

    pieces: dict[int, set[int]]
    progress: Progress


def _number(piece: str) -> int:
    return crc32(piece.encode()) >> 1


def _runs(word: str, length: int) -> list[int]:
    return [_number(word[start : start + length]) for start in range(len(word) - length + 1)]


def _all_runs(word: str) -> list[int]:
    return [number for length in range(1, _LONGEST_PIECE + 1) for number in _runs(word, length)]


def _labels(tenant: str | None, assignee: str | None, is_listed: bool) -> set[int]:
    """Return pieces that stand for filters. Each has a space, which no piece of a word has."""
    labels = {"tenant": tenant, "assignee": assignee, "listed": is_listed}
    return {_number(f"{name} {value}") for name, value in labels.items() if value}


def _progress(tx: Tx) -> Progress:
    return Progress(*tx.all_rows("SELECT turn, last_task, last_event FROM search_progress")[0])


def _last_task(tx: Tx) -> int:
    return int(tx.all_rows("SELECT MAX(seq) FROM tasks")[0][0] or 0)


def is_behind(tx: Tx) -> bool:
    done = _progress(tx)
    return _last_task(tx) - done.last_task + events.latest_id(tx) - done.last_event > MOST_BEHIND


def candidates(tx: Tx, wanted: tasks.Filter, *, postgres: bool) -> Iterator[list[int]]:
    """Yield the numbers of the tasks that may match, newest first, in ever wider ranges. They are any tenant's."""
    words = [word.casefold() for word in wanted.words]
    runs = {number for word in words for number in _runs(word, min(len(word), _LONGEST_PIECE))}
    pieces = {*sorted(runs)[:_PIECES_ASKED], *_labels(wanted.tenant, wanted.assignee, not wanted.archived)}
    done = _progress(tx)
    yield list(range(_last_task(tx), done.last_task, -1))
    changed = set(tx.column(f"SELECT DISTINCT seq {_CHANGED}", done.last_event, done.last_task))
    up_to, width = done.last_task, _FIRST_RANGE
    while up_to > 0:
        above = up_to - width
        found = piece_index.holding(tx.all_rows, pieces, above, up_to, postgres=postgres)
        yield sorted({*found, *(seq for seq in changed if above < seq <= up_to)}, reverse=True)
        up_to, width = above, width * 6


def _due(tx: Tx, done: Progress) -> list[tuple[int, Progress]]:
    """Return the next tasks to index, each with the progress that it makes: changed ones, and else new ones."""
    sql = f"SELECT seq, events.id {_CHANGED} ORDER BY events.id LIMIT {_BATCH_TASKS}"
    if changed := tx.rows(sql, done.last_event, done.last_task):
        return [(seq, done._replace(last_event=event_id)) for seq, event_id in changed]
    new = tx.column(f"SELECT seq FROM tasks WHERE seq > ? ORDER BY seq LIMIT {_BATCH_TASKS}", done.last_task)
    latest = events.latest_id(tx)
    return [(seq, Progress(done.turn, seq, latest)) for seq in new]


def next_batch(tx: Tx) -> Batch:
    """Work out what to index next. It only reads, so it holds up no writer."""
    done = _progress(tx)
    due = _due(tx, done)
    if not due:
        return Batch({}, done._replace(last_event=events.latest_id(tx)))
    runs_of = cache(_all_runs)
    pieces: dict[int, set[int]] = {}
    for seq, progress in due:
        done = progress
        if seq in pieces:
            continue
        sql = f"SELECT id, tenant, assignee, status, {TEXT} FROM tasks WHERE seq = ?"
        task_id, tenant, assignee, status, text = tx.rows(sql, seq)[0]
        comments = tx.column("SELECT body FROM comments WHERE task_id = ?", task_id)
        words = set(" ".join([text, *comments]).casefold().split())
        pieces[seq] = _labels(tenant, assignee, status != Status.ARCHIVED).union(*map(runs_of, words))
        if sum(map(len, pieces.values())) > _BATCH_PIECES:
            break
    return Batch(pieces, done)


def store(tx: Tx, batch: Batch, *, postgres: bool) -> None:
    """Add a batch, unless another host or a purge has written since it was read."""
    turn, last_task, last_event = batch.progress
    sql = "UPDATE search_progress SET turn = turn + 1, last_task = ?, last_event = ? WHERE turn = ? RETURNING 1"
    if tx.rows(sql, last_task, last_event, turn):
        piece_index.put(tx.rows, batch.pieces, postgres=postgres)


def note_lost_event(tx: Tx, event_id: int) -> None:
    """Start again if this event is erased before the index has seen it."""
    if event_id > _progress(tx).last_event:
        _start_again(tx)


def erase(tx: Tx, *, postgres: bool) -> None:
    """Empty the index, so that it holds nothing of purged text."""
    piece_index.clear(tx.rows, postgres=postgres)
    _start_again(tx)


def _start_again(tx: Tx) -> None:
    tx.rows("UPDATE search_progress SET turn = turn + 1, last_task = 0, last_event = 0")
