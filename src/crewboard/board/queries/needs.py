"""The tasks that wait for a person. With `tree`, each query finds only those of that root."""

from crewboard.board.connection import Tx
from crewboard.board.tasks import TASKS
from crewboard.domain.records import HUMAN, Task


def reviews(tx: Tx, person: str, limit: int, tree: str | None) -> list[Task]:
    """Return the work in review that is neither with an agent nor named for another person."""
    is_theirs = f"(substr(COALESCE(reviewer, ''), 1, {len(HUMAN) + 1}) <> '{HUMAN}:' OR reviewer = ?)"
    return _first(tx, f"status = 'review' AND review_id IS NULL AND {is_theirs}", limit, tree, f"{HUMAN}:{person}")


def blocked(tx: Tx, limit: int, tree: str | None) -> list[Task]:
    return _first(tx, "status = 'blocked'", limit, tree)


def questions(tx: Tx, limit: int, tree: str | None) -> list[Task]:
    return _first(tx, "status = 'blocked' AND block_kind = 'question'", limit, tree)


def held_landings(tx: Tx, limit: int, tree: str | None) -> list[Task]:
    held = "SELECT task_id FROM landings WHERE stage = 'waiting' AND held IS NOT NULL"
    # A task that awaits its landing is in todo, or blocked. To name todo would have that whole column read.
    return _first(tx, f"id IN ({held}) AND awaiting = 'land' AND status <> 'blocked'", limit, tree)


def _first(tx: Tx, condition: str, limit: int, tree: str | None, *values: str) -> list[Task]:
    condition += " AND ending IS NULL"
    if tree:  # COALESCE keeps the query on the tree's index, and off that of a whole column
        condition = f"COALESCE({condition}, FALSE) AND (root_id = ? OR id = ?)"
        values += (tree, tree)
    return TASKS.select(tx, f"WHERE {condition} ORDER BY priority DESC, seq LIMIT ?", *values, limit)
