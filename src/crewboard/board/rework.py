"""Changing a graph that is under way: redoing a step with what was built on it, or skipping a step."""

from crewboard.board import links, retries, runs, task_trees, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.domain.errors import Conflict
from crewboard.domain.records import Task, Verdict
from crewboard.domain.states import DROPPED, HANDED_ON, TRANSITIONS, Awaiting, Ending, Move, Outcome, Status, TaskKind


def built_on(tx: Tx, step: Task) -> list[Task]:
    """Return the tasks that have taken in the step's result, directly or through others, nearest first."""
    reached = [step]
    seen = {step.id}
    for task in reached:
        later = tasks.several(tx, links.children(tx, task.id))
        later = [child for child in later if child.started_at or child.ending]
        later += [owner for owner in task_trees.owners(tx, task)[:1] if _has_handed_in(owner)]
        for one in later:
            if one.id not in seen and one.ending not in DROPPED:
                seen.add(one.id)
                reached.append(one)
    return reached[1:]


def _has_handed_in(task: Task) -> bool:
    waits_to_land = task.awaiting is Awaiting.LAND
    return task.ending is Ending.SUCCEEDED or task.status is Status.REVIEW or waits_to_land


def redo(tx: Tx, step: Task, stale: list[Task], by: str, *, fresh: bool = False) -> list[Task]:
    """Run the step again, and then the `stale` tasks that were built on it. Return those that will run again."""
    again = []
    if step.status in TRANSITIONS[Move.RETRY].sources or step.awaiting is Awaiting.LAND:
        again += retries.retry(tx, step, by, fresh=fresh)
    else:
        _restart(tx, step)
    return again + refresh(tx, step, stale, by, fresh=fresh)


def refresh(tx: Tx, step: Task, stale: list[Task], by: str, *, fresh: bool = False) -> list[Task]:
    """Have the `stale` tasks take in the step as it now is. Return those that were reopened to run again."""
    changed = {step.id, *(task.id for task in stale)}
    again = []
    for task in stale:
        tasks.refresh(tx, task)
        if not _has_handed_in(task):
            _restart(tx, task)
        elif task.awaiting is Awaiting.LAND or changed.intersection(links.parents(tx, task.id)):
            again += retries.retry(tx, task, by, fresh=fresh)
        else:
            retries.reopen(tx, task, by, awaiting=_how_it_finished(tx, task))
    for task in stale:
        transitions.reconsider(tx, task)
    return again


def _restart(tx: Tx, task: Task) -> None:
    """Have an unfinished task work again. Even a verdict that its run has given rests on what is now stale."""
    run = runs.current(tx, task)
    if not run:
        if task.awaiting is Awaiting.COMPLETE and task.assignee and task.status is Status.TODO:
            tasks.update(tx, task, awaiting=Awaiting.RERUN)
        return
    verdict = Verdict(Outcome.RECLAIMED, error="What it builds on has changed.")
    if run.verdict and run.verdict.outcome in HANDED_ON and not run.verdict.by:
        runs.update(tx, run, verdict=verdict)
    runs.stop(tx, task, verdict)


def _how_it_finished(tx: Tx, owner: Task) -> Awaiting:
    """Return whether an owner worked on its subtasks' results, or only handed them on."""
    has_waited = any(run.outcome is Outcome.WAITING for run in runs.of(tx, owner.id))
    return Awaiting.RERUN if has_waited else Awaiting.COMPLETE


def skip(tx: Tx, step: Task, reason: str | None, by: str) -> None:
    """Drop a step in any state. The tasks after it go on, and are told that it is missing."""
    if step.kind is TaskKind.REVIEW:
        raise Conflict(f"A review cannot be skipped. To accept the work: kanban approve {step.review_of}")
    if step.ending is Ending.SKIPPED:
        raise Conflict(f"{step.id} is skipped already. `kanban retry {step.id}` brings it back.")
    was_missing = retries.is_missing(tx, step)
    transitions.skip(tx, step, reason, by)
    if was_missing and step.part_of:
        retries.withdraw_question(tx, tasks.get(tx, step.part_of), by)
