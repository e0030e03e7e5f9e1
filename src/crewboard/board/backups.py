"""A whole board on its way out of a database, and into another."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crewboard.board import pausing, run_ending, runs, schedules
from crewboard.board.connection import Tx
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Verdict
from crewboard.domain.states import Outcome
from crewboard.settings.config import Settings
from crewboard.store import dumps

_OF_THE_FLEET = ("hosts",)  # who is up now, which is no part of a board


def dump(tx: Tx, folder: Path, *, postgres: bool) -> None:
    dumps.dump(tx.rows, tx.board, folder, _OF_THE_FLEET, postgres=postgres)


def file_keys(folder: Path) -> Iterator[str]:
    """Return the artifacts and attachments that the rows in `folder` name."""
    return (row["key"] for row in dumps.saved_rows(folder, "files"))


def card_ids(folder: Path) -> set[str]:
    return {row["id"] for row in dumps.saved_rows(folder, "tasks")}


def last_run(tx: Tx) -> int:
    return int(max(tx.value("SELECT MAX(id) FROM runs") or 0, tx.value("SELECT last_run FROM board")))


def is_unused(tx: Tx, *, postgres: bool) -> bool:
    tables = dumps.tables(tx.rows, postgres=postgres).keys() - {"board", "events", *_OF_THE_FLEET}
    return not any(tx.rows(f'SELECT 1 FROM "{table}" LIMIT 1') for table in tables)


@contextmanager
def loading(rows: Path, folder: Path, board: str, url: str | None, settings: Settings, after: int) -> Iterator[Tx]:
    """Yield the loaded board, which nobody else can see until the block ends. Its new runs get ids above `after`."""
    draft = dumps.into_postgres(rows, url, board, after) if url else dumps.into_sqlite(rows, folder, board, after)
    with draft as database:
        database.rows("UPDATE board SET last_run = ? WHERE last_run < ?", after, after)
        yield Tx(database, board, settings)


def card_count(tx: Tx) -> int:
    return int(tx.value("SELECT COUNT(*) FROM tasks"))


def quieten(tx: Tx, reason: Reason, by: str, home_host: str) -> list[str]:
    """Pause a restored board, and end what was under way, since the original may have gone on.

    Return the schedules paused.
    """
    pausing.pause(tx, reason, by)
    for run in runs.live(tx):
        if run.verdict and not run.verdict.by and (tx.settings.files_url or run.host != home_host):
            runs.update(tx, run, verdict=None)  # the files that it speaks of may not have left its host
        run_ending.finish(tx, run.id, Verdict(Outcome.RECLAIMED, error=f"The run was live when {reason}.", by=by))
    unsent = f"Not sent, because {reason}."
    tx.rows("UPDATE outbox SET closed_at = ?, failed = 1, error = ? WHERE closed_at IS NULL", tx.now, unsent)
    active = [schedule for schedule in schedules.everything(tx) if schedule.next_at is not None]
    for schedule in active:
        schedules.update(tx, schedule, next_at=None)
    return [schedule.name for schedule in active]


def move_workspaces(tx: Tx, folder: Path) -> None:
    sql = "UPDATE tasks SET workspace_path = ? || id WHERE workspace_kind <> 'dir' AND workspace_path IS NOT NULL"
    tx.rows(sql, f"{folder}/")


def move_host(tx: Tx, old: str, new: str) -> None:
    """Tie the work of the home that wrote the archive to this one."""
    tx.rows("UPDATE tasks SET host = ? WHERE host = ?", new, old)
    tx.rows("UPDATE projects SET host = ? WHERE host = ?", new, old)
    for schedule in schedules.everything(tx):
        if schedule.work.get("host") == old:
            schedules.update(tx, schedule, work={**schedule.work, "host": new})


def move_shared_folders(tx: Tx, old: Path, new: Path) -> None:
    """Point whatever pointed into the folder `old` into `new`."""
    move_paths(tx, "tasks", "workspace_path", old, new)
    move_paths(tx, "tasks", "repository", old, new)
    move_paths(tx, "projects", "repository", old, new)
    quoted = [json.dumps(f"dir:{folder}/", ensure_ascii=False)[:-1] for folder in (old, new)]
    tx.rows("UPDATE schedules SET work = replace(work, ?, ?)", *quoted)


def move_paths(tx: Tx, table: str, column: str, old: Path, new: Path) -> None:
    """Point each path in the column that is inside `old` into `new`."""
    before = f"{old}/"
    sql = f"UPDATE {table} SET {column} = ? || substr({column}, ?) WHERE substr({column}, 1, ?) = ?"
    tx.rows(sql, f"{new}/", len(before) + 1, len(before), before)
