"""The issue that a card came from, and the pull request that its work is in."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table
from crewboard.domain.projects import Project


class Kind(StrEnum):
    ISSUE = auto()
    PULL = auto()


@dataclass(slots=True)
class Thread:
    task_id: str
    kind: Kind
    forge_url: str
    number: int | None = None  # None for a pull request that may or may not have been opened
    url: str | None = None
    handled: list[str] = field(default_factory=list)  # the keys of what has been read from it or posted to it
    is_over: bool = False
    serial: int = 1  # counts the card's pull requests, each of which has a branch of its own
    attempt: str | None = None  # the attempt to land that was last pushed
    head: str | None = None  # the commit that was pushed for it
    commits: dict[str, str] = field(default_factory=dict)  # its work, by the card's own branch

    @property
    def branch(self) -> str:
        return f"kanban/{self.task_id}" + (f"-{self.serial}" if self.serial > 1 else "")


THREADS = Table("forge_threads", Thread)


def get(tx: Tx, task_id: str, kind: Kind) -> Thread | None:
    return THREADS.first(tx, "WHERE task_id = ? AND kind = ?", task_id, kind)


def put(tx: Tx, thread: Thread) -> None:
    tx.rows("DELETE FROM forge_threads WHERE task_id = ? AND kind = ?", thread.task_id, thread.kind)
    THREADS.add(tx, thread)


def followed(tx: Tx, project: Project, kind: Kind) -> list[Thread]:
    """Return the project's threads that are not over, or whose card is unfinished, as after a retry."""
    clauses = """JOIN tasks ON tasks.id = task_id WHERE forge_url = ? AND project = ? AND forge_threads.kind = ?
                 AND (is_over = 0 OR ending IS NULL) ORDER BY seq"""
    return THREADS.select(tx, clauses, project.forge_url, project.name, kind)


def taken(tx: Tx, forge_url: str) -> set[int]:
    return set(tx.column("SELECT number FROM taken_issues WHERE forge_url = ?", forge_url.lower()))


def take(tx: Tx, forge_url: str, number: int) -> bool:
    """Note that an issue becomes a card. Return False if it has before, in any project of the board."""
    sql = "INSERT INTO taken_issues (forge_url, number) VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING 1"
    return bool(tx.rows(sql, forge_url.lower(), number))
