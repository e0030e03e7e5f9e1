"""The messages and log of a run that has ended, compressed together.

Both are written as JSON in one stream. So what the log quotes of a message takes a few bytes, not a second copy.
"""

import json
from typing import NamedTuple

from crewboard.board.connection import Tx
from crewboard.domain.records import Run

_PRESET = 3  # it looks 4 MB back. The default takes three times as long, to save a tenth
_ANY_BYTES = "surrogateescape"  # a log that reached its limit may be cut inside a character


class Contents(NamedTuple):
    messages: list[str]  # each is JSON, which never holds a NUL
    log: bytes | None


def pack(contents: Contents) -> bytes:
    """Compress a run. This is slow: do it outside a transaction."""
    import lzma

    log = None if contents.log is None else contents.log.decode(errors=_ANY_BYTES)
    texts = [*contents.messages, json.dumps(log, ensure_ascii=False)]
    return lzma.compress("\0".join(texts).encode(errors=_ANY_BYTES), preset=_PRESET)


def unpack(data: bytes) -> Contents:
    import lzma

    *messages, last = lzma.decompress(data).decode(errors=_ANY_BYTES).split("\0")
    log = json.loads(last)
    return Contents(messages, None if log is None else log.encode(errors=_ANY_BYTES))


def add(tx: Tx, run: Run, data: bytes, mentions: str, *, has_log: bool) -> None:
    sql = "INSERT INTO packed_runs (run_id, task_id, mentions, has_log, data) VALUES (?, ?, ?, ?, ?)"
    tx.rows(sql, run.id, run.task_id, mentions, int(has_log), data)


def messages(tx: Tx, run_id: int) -> list[str]:
    return unpack(tx.value("SELECT data FROM packed_runs WHERE run_id = ?", run_id)).messages


def with_log(tx: Tx, run_id: int) -> bytes | None:
    """Return the packed run, if it has a log."""
    data: bytes | None = tx.value("SELECT data FROM packed_runs WHERE run_id = ? AND has_log = 1", run_id)
    return data


def drop_log(tx: Tx, run_id: int, data: bytes) -> None:
    """Replace a packed run with `data`, which has only its messages."""
    tx.rows("UPDATE packed_runs SET has_log = 0, data = ? WHERE run_id = ?", data, run_id)


def drop_unused(tx: Tx) -> None:
    """Delete those with no log whose messages have left their card's transcript."""
    tx.rows(
        """DELETE FROM packed_runs WHERE has_log = 0 AND NOT EXISTS
           (SELECT 1 FROM transcripts WHERE task_id = packed_runs.task_id AND run_id = packed_runs.run_id)"""
    )
