"""What each run changed in a `dir:` workspace, for every host to show. The files are on the run's own host."""

from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table, stored
from crewboard.domain.lazy_dataclasses import dataclass

LISTED = 200


@dataclass
class FolderChanges:
    """What one run changed. Each list names the first 200 paths of its count; a folder's ends in a slash."""

    run_id: int
    task_id: str
    added_count: int
    changed_count: int
    deleted_count: int
    added: list[str]
    changed: list[str]
    deleted: list[str]
    no_snapshot: str | None  # why there was none, in which case the changes are unknown
    undone_at: float | None

    @property
    def can_be_undone(self) -> bool:
        return not self.no_snapshot and not self.undone_at

    @property
    def groups(self) -> list[tuple[str, int, list[str]]]:
        """Return each kind of change that there was, with its count and its listed paths."""
        groups = [
            ("added", self.added_count, self.added),
            ("changed", self.changed_count, self.changed),
            ("deleted", self.deleted_count, self.deleted),
        ]
        return [group for group in groups if group[1]]


_TABLE = Table("folder_changes", FolderChanges)


def visible_first(paths: list[str]) -> list[str]:
    """Move what lies in hidden folders to the end, so that `.git` and `.venv` do not crowd a short list."""
    return sorted(paths, key=_is_in_hidden_folder)


def _is_in_hidden_folder(path: str) -> bool:
    folders = path.split("/")[:-1]
    return any(name.startswith(".") for name in folders)


def add(tx: Tx, task_id: str, run_id: int, paths: list[list[str]], no_snapshot: str | None = None) -> None:
    """Record the added, changed and deleted paths of a run. A second call changes nothing."""
    counts = [len(names) for names in paths]
    listed = [stored(visible_first(names)[:LISTED]) for names in paths]
    sql = f"INSERT INTO folder_changes ({', '.join(_TABLE.columns)}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)"
    tx.rows(f"{sql} ON CONFLICT DO NOTHING", run_id, task_id, *counts, *listed, no_snapshot)
    tx.changed = True


def of(tx: Tx, task_id: str) -> list[FolderChanges]:
    return _TABLE.select(tx, "WHERE task_id = ? ORDER BY run_id", task_id)


def mark_undone(tx: Tx, run_id: int) -> None:
    tx.rows("UPDATE folder_changes SET undone_at = ? WHERE run_id = ?", tx.now, run_id)


def waive(tx: Tx, task_id: str) -> None:
    """Let the task run when its folder cannot be snapshotted."""
    tx.rows("INSERT INTO snapshot_waivers (task_id) VALUES (?) ON CONFLICT DO NOTHING", task_id)


def is_waived(tx: Tx, task_id: str) -> bool:
    return bool(tx.rows("SELECT 1 FROM snapshot_waivers WHERE task_id = ?", task_id))


def ended_before(tx: Tx, task_id: str, time: float) -> bool:
    sql = "SELECT 1 FROM tasks WHERE id = ? AND ending IS NOT NULL AND completed_at <= ?"
    return bool(tx.rows(sql, task_id, time))
