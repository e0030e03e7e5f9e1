"""The shape of the work."""

from dataclasses import dataclass

from crewboard.board import links, tasks
from crewboard.domain.errors import TooLarge
from crewboard.domain.records import Task
from crewboard.ops.session import Session
from crewboard.ops.verbs import verb

_MOST_CARDS = 20_000


@dataclass
class Graph:
    tasks: list[Task]  # oldest first
    links: list[tuple[str, str]]  # parent, child


@verb(reads=True)
def graph(session: Session, task_id: str | None = None) -> Graph:
    """Draw how cards depend on each other.

    Args:
        task_id: Only the cards connected to this one. Otherwise, all that are not archived, on a board of up to 20,000.
    """
    with session.read() as tx:
        if task_id:
            ids = [i for ring in links.spread(tx, [session.card(tx, task_id).id], links.RELATED) for i in ring]
        else:
            ids = tasks.matching(tx, tasks.Filter(), "created", _MOST_CARDS + 1, 0)
            if len(ids) > _MOST_CARDS:
                raise TooLarge(f"A whole board is drawn up to {_MOST_CARDS:,} cards. Name a card, to draw its graph.")
        return Graph(sorted(tasks.several(tx, ids), key=lambda task: task.created_at), links.among(tx, ids))
