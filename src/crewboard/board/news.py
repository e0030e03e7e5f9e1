"""The comments, edits and attachments that a task's worker must be given, and how far it has been.

News on a task concerns that task, and those of its tenant that are part of it at any depth.
"""

from crewboard.board import links, runs, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table, marks
from crewboard.domain.kinds import EventKind
from crewboard.domain.lazy_dataclasses import dataclass
from crewboard.domain.records import ORCHESTRATOR, Run, Task
from crewboard.domain.states import TaskKind

BRIEF = ("title", "body")  # an edit of anything else changes how a task runs, not what it asks for
_MOST_PARENTS = 100


@dataclass(slots=True)
class News:
    """It points to its text, so that `purge` finds no copy here."""

    id: int
    task_id: str
    run_id: int | None  # None when it is from a person
    author: str
    kind: EventKind  # COMMENTED, EDITED or ATTACHED
    comment_id: int | None
    name: str | None  # of the field that was edited, or the file that was attached
    starts_work: bool  # or else it is only for workers that run anyway, as a reviewer's comment is


NEWS = Table("news", News)


def steers(tx: Tx, task: Task, run_id: int | None) -> bool:
    """Return whether this author's word is news: a person's, a chat turn's, or that of a task which it is part of."""
    if run_id is None:
        return True
    run = runs.get(tx, run_id)
    if not run or run.task_id == task.id:
        return False
    author = tasks.get(tx, run.task_id)
    return author.kind is TaskKind.CHAT_TURN or author.id in _sources(tx, task)


def note_comment(tx: Tx, task: Task, author: str, run_id: int | None, comment_id: int) -> None:
    _note(tx, task, author, run_id, kind=EventKind.COMMENTED, comment_id=comment_id)


def note_change(tx: Tx, task: Task, author: str, run_id: int | None, kind: EventKind, names: list[str]) -> None:
    """Note the fields that were edited or the files that were attached. A task that is just being made has no news."""
    if task.id in tx.created or not names or not steers(tx, task, run_id):
        return
    for name in names:
        _note(tx, task, author, run_id, kind=kind, name=name)


def _note(tx: Tx, task: Task, author: str, run_id: int | None, **what: object) -> None:
    NEWS.insert(tx, task_id=task.id, run_id=run_id, author=author, starts_work=int(tx.may_start_work), **what)


def _sources(tx: Tx, task: Task) -> list[str]:
    """Return the tasks whose news concerns this one."""
    return [task.id, *(owner.id for owner in task_trees.owners(tx, task) if owner.tenant == task.tenant)]


def unseen(tx: Tx, task: Task) -> list[News]:
    """Return what concerns the task and has not been given to its worker, oldest first."""
    sources = _sources(tx, task)
    seen = "SELECT seen_news FROM tasks WHERE id = ?"
    return NEWS.select(tx, f"WHERE task_id IN ({marks(sources)}) AND id > ({seen}) ORDER BY id", *sources, task.id)


def worth_a_run(tx: Tx, task: Task) -> list[News]:
    """Return the unseen news for which the task may be run again."""
    return [one for one in unseen(tx, task) if one.starts_work]


def of_owners(tx: Tx, task: Task, limit: int) -> list[News]:
    """Return the news on the tasks that this one is part of, newest first."""
    owners = _sources(tx, task)[1:]
    if not owners:
        return []
    return NEWS.select(tx, f"WHERE task_id IN ({marks(owners)}) ORDER BY id DESC LIMIT ?", *owners, limit)


def from_chat(tx: Tx, task: Task, limit: int) -> dict[int, Task]:
    """Return the later chat messages that changed the task, its owners or its parents, each under its news's id."""
    if not task.root_id and task.assignee != ORCHESTRATOR:
        return {}
    changed = _sources(tx, task) + links.parents(tx, task.id)[:_MOST_PARENTS]
    sql = f"""SELECT MAX(news.id), turn.id FROM news
              JOIN runs ON runs.id = news.run_id JOIN tasks AS turn ON turn.id = runs.task_id
              WHERE news.task_id IN ({marks(changed)})
                AND turn.kind = 'chat_turn' AND turn.id <> ? AND COALESCE(turn.tenant, '') = ?
              GROUP BY turn.id ORDER BY 1 DESC LIMIT ?"""
    rows = tx.rows(sql, *changed, task.tree, task.tenant or "", limit)
    return {news_id: tasks.get(tx, turn_id) for news_id, turn_id in rows}


def mark_seen(tx: Tx, task: Task, given: list[News]) -> None:
    """Record that the task's worker has been given what `unseen` returned."""
    tx.rows("UPDATE tasks SET seen_news = ? WHERE id = ?", given[-1].id, task.id)
    comment_ids = [(one.comment_id,) for one in given if one.comment_id]
    tx.many("UPDATE comments SET delivery = 'seen' WHERE id = ?", comment_ids)
    tx.changed = True


def pass_over(tx: Tx, task: Task) -> None:
    """Let the task finish without its news, as a person has completed it. A worker that starts later still gets it."""
    latest = "SELECT COALESCE(MAX(id), 0) FROM news WHERE task_id = ?"
    tx.rows(f"UPDATE tasks SET waived_news = ({latest}) WHERE id = ?", task.id, task.id)
    mark_unseen(tx, task)


def mark_unseen(tx: Tx, task: Task) -> None:
    """Mark the task's comments that no worker has been given."""
    tx.rows("UPDATE comments SET delivery = 'unseen' WHERE task_id = ? AND delivery = 'pending'", task.id)


def is_heard_by(tx: Tx, run: Run) -> bool:
    """Return whether the run is an agent's, which can be told things while it works."""
    return bool(tx.value("SELECT hears_news FROM runs WHERE id = ?", run.id))


def holding_back(tx: Tx, task: Task, run: Run) -> list[News]:
    """Return the news that the run may not finish past."""
    found = unseen(tx, task)
    return found if found and is_heard_by(tx, run) else []


def awaits_planner(tx: Tx, task: Task) -> bool:
    """Return whether the task itself has news that the agent which planned its subtasks has yet to see."""
    waived = tx.value("SELECT waived_news FROM tasks WHERE id = ?", task.id) or 0
    own = [one for one in worth_a_run(tx, task) if one.task_id == task.id and one.id > waived]
    if all(_is_passed_on(one) for one in own):
        return False
    return bool(task.assignee) and any(is_heard_by(tx, run) for run in runs.newest(tx, task.id, 1))


def _is_passed_on(one: News) -> bool:
    """Return whether this is a file from an orchestrator that changes the plan itself. A second could undo that."""
    return one.kind is EventKind.ATTACHED and one.run_id is not None


def out_of_reach(tx: Tx, task: Task) -> list[str]:
    """Return the running tasks that news on this one concerns, and whose worker is a command."""
    live = tx.column("SELECT task_id FROM runs WHERE ended_at IS NULL AND worker_pid IS NOT NULL AND hears_news = 0")
    return [one.id for one in tasks.several(tx, live) if task.id in _sources(tx, one)]
