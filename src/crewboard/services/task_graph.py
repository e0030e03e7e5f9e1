"""Tasks with the links between them."""

from dataclasses import dataclass

from crewboard.board import links, tasks
from crewboard.board.connection import Tx
from crewboard.domain.errors import TooLarge
from crewboard.domain.records import Task

_MOST_TASKS = 20_000


@dataclass
class Graph:
    tasks: list[Task]  # oldest first
    links: list[tuple[str, str]]  # parent, child


def around(tx: Tx, task_id: str) -> Graph:
    """Return the tasks that are connected to this one."""
    rings = links.spread(tx, [task_id], links.RELATED)
    return _of(tx, [one for ring in rings for one in ring])


def of_board(tx: Tx) -> Graph:
    """Return all the tasks that are not archived."""
    ids = tasks.matching(tx, tasks.Filter(), "created", _MOST_TASKS + 1, 0)
    if len(ids) > _MOST_TASKS:
        raise TooLarge(f"A whole board is drawn up to {_MOST_TASKS:,} cards. Name a card, to draw its graph.")
    return _of(tx, ids)


def _of(tx: Tx, ids: list[str]) -> Graph:
    oldest_first = sorted(tasks.several(tx, ids), key=lambda task: task.created_at)
    return Graph(oldest_first, links.among(tx, ids))
