"""The boards of a Hermes home, as rows."""

import json
import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from crewboard.domain.errors import Conflict, StorageError
from crewboard.domain.records import Json
from crewboard.settings.config_files import read_text
from crewboard.settings.home import DEFAULT_BOARD

Row = dict[str, Any]
_TABLES = ("task_links", "task_runs", "task_comments", "task_events", "task_attachments", "kanban_notify_subs")


class HermesBoard(NamedTuple):
    slug: str
    database: Path
    folder: Path  # holds workspaces/, attachments/ and logs/

    @property
    def name(self) -> str | None:
        name = mapping(read_text(self.folder / "board.json")).get("name")
        return name if isinstance(name, str) else None


@dataclass
class HermesTask:
    """A task's row, and its rows in the other tables."""

    task: Row
    links: list[Row]  # to its parents
    runs: list[Row]
    comments: list[Row]
    events: list[Row]
    attachments: list[Row]
    subscriptions: list[Row]


def sources(home: Path) -> list[HermesBoard]:
    """Return the boards of a Hermes home, the default one first."""
    found = []
    if (home / "kanban.db").exists():
        found.append(HermesBoard(DEFAULT_BOARD, home / "kanban.db", home / "kanban"))
    for file in sorted(home.glob("kanban/boards/*/kanban.db")):
        if file.parent.name != DEFAULT_BOARD:
            found.append(HermesBoard(file.parent.name, file, file.parent))
    return found


def read(source: HermesBoard, clean: Callable[[Any], Any]) -> list[HermesTask]:
    """Read the board's tasks from a copy, as SQLite writes beside a database even to read it."""
    with TemporaryDirectory(prefix="kanban-import-") as folder:
        try:
            with closing(sqlite3.connect(_copy(source.database, Path(folder)))) as database:
                database.row_factory = sqlite3.Row
                database.text_factory = lambda stored: stored.decode(errors="replace")
                return _tasks(database, clean)
        except sqlite3.Error as error:
            raise StorageError(f"{source.database} cannot be read as a Hermes board: {error}.") from None


def _copy(database: Path, folder: Path) -> Path:
    def stamps() -> dict[Path, tuple[int, int]]:
        files = (Path(f"{database}{ending}") for ending in ("", "-wal", "-journal"))
        return {file: (file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()}

    before = stamps()
    for file in before:
        shutil.copyfile(file, folder / file.name)
    if stamps() != before:
        raise Conflict(f"{database} changed while it was read. Stop Hermes first.")
    return folder / database.name


def _tasks(database: sqlite3.Connection, clean: Callable[[Any], Any]) -> list[HermesTask]:
    def rows(table: str) -> list[Row]:
        return [clean(dict(row)) for row in database.execute(f"SELECT * FROM {table} ORDER BY rowid")]

    def by_task(table: str) -> dict[str, list[Row]]:
        found = defaultdict(list)
        key = "child_id" if table == "task_links" else "task_id"
        if table in present:
            for row in rows(table):
                found[row[key]].append(row)
        return found

    present = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    tables = [by_task(table) for table in _TABLES]
    return [HermesTask(task, *(table[task["id"]] for table in tables)) for task in rows("tasks")]


def parsed(text: str | None) -> Any:
    """Parse JSON. Text that is not JSON stays text."""
    try:
        return json.loads(text or "null")
    except ValueError:
        return text


def mapping(text: str | None) -> Json:
    """Parse a JSON object. Any other value is put in one, under "value"."""
    value = parsed(text)
    if value is None:
        return {}
    return value if isinstance(value, dict) else {"value": value}
