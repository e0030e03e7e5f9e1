"""Finding tasks by the words in their id, title, body, result and comments."""

from dataclasses import replace
from typing import Any

from crewboard.board import search_index, tasks
from crewboard.board.connection import Tx
from crewboard.board.row_mapping import batches, marks


def newest(tx: Tx, wanted: tasks.Filter, limit: int, *, postgres: bool) -> list[int]:
    """Return the numbers of the newest tasks that match. The index only proposes: each task's own text decides."""
    where, values = _test(wanted)
    found: list[int] = []
    for proposed in search_index.candidates(tx, wanted, postgres=postgres):
        for batch in batches(proposed, min(max(limit, 100), 500)):
            # The CASE keeps the planner from the index of a tenant or assignee, which may have all the tasks.
            sql = f"SELECT seq FROM tasks WHERE seq IN ({marks(batch)}) AND CASE WHEN {where} THEN 1 ELSE 0 END = 1"
            found += sorted(tx.column(sql, *batch, *values), reverse=True)
            if len(found) >= limit:
                return found[:limit]
    return found


def _test(wanted: tasks.Filter) -> tuple[str, list[Any]]:
    where, values = replace(wanted, search=None).sql()
    for word in wanted.words:
        in_task, patterns = tasks.contains(search_index.TEXT, word)
        in_comment, _ = tasks.contains("comments.body", word)
        where += f" AND ({in_task} OR (SELECT 1 {search_index.ITS_COMMENTS} AND {in_comment} LIMIT 1) = 1)"
        values += patterns * 2
    return where, values


def comment_with(tx: Tx, task_id: str, word: str) -> str | None:
    """Return the task's latest comment that has the word."""
    test, patterns = tasks.contains("comments.body", word)
    sql = f"SELECT (SELECT comments.body {search_index.ITS_COMMENTS} AND {test} ORDER BY comments.id DESC LIMIT 1)"
    found: str | None = tx.value(f"{sql} FROM tasks WHERE id = ?", *patterns, task_id)
    return found
