"""Creating a task: its options become a spec, and the spec becomes a row."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from crewboard.access.session import Session
from crewboard.board import budgets, links, runs, task_trees, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.domain.errors import Forbidden, Invalid, RunOver
from crewboard.domain.records import Task, Verdict
from crewboard.domain.states import BlockKind, Outcome, TaskKind
from crewboard.domain.text import count, phrase
from crewboard.services import input_limits, task_options
from crewboard.services.task_options import OPTIONS
from crewboard.services.task_spec import TaskSpec, fill_from_project, fill_workspace_defaults

if TYPE_CHECKING:
    from crewboard.services.attachments import Staged


def parse(
    session: Session,
    title: str,
    options: Mapping[str, Any],
    around_each: Callable[[str], AbstractContextManager[object]] = nullcontext,
) -> TaskSpec:
    """Check a new task's options, and change nothing. `around_each` can say where a refused option was written."""
    given = task_options.given(options)
    task_options.refuse_to_runs(session, given)
    task_options.refuse_to_members(session, given)
    spec = TaskSpec(Task("", input_limits.title(session.settings, title)), given=list(given))
    for name, value in given.items():
        with around_each(name):
            OPTIONS[name].parse(session, spec, value)
    return spec


def create(session: Session, spec: TaskSpec, files: "Staged | None" = None) -> Task:
    """Store the task with its files, or return the one that has its idempotency key. A run's becomes its subtask."""
    task = spec.task
    session.actor.require_tenant(task.tenant)
    key = spec.idempotency_key
    with session.write() as tx:
        task.created_by = session.actor_name(tx, task.created_by)
        own = session.own_card(tx)
        if own:
            make_subtask(session, own, spec)
            key = key and f"{own.id}:{key}"
        existing = tasks.with_key(tx, key, task.tenant) if key else None
        if existing:
            return existing
        fill_from_project(session, tx, spec)
        parents = parents_of(session, tx, spec)
        limit = budgets.take_card(tx, own) if own else None
        if limit:
            verdict = Verdict.because(Outcome.LIMITED, limit, BlockKind.TREE_LIMIT)
            runs.decide(tx, runs.fence(tx, session.run_id or 0), verdict)
        else:
            task.id = files.task_id if files else tasks.new_id(tx)
            fill_workspace_defaults(task, session.home.host)
            transitions.add(tx, task, parents, key, session.run_id)
            if files:
                files.attach(tx, task)
    if limit:  # raised only now, so that the verdict is committed
        raise RunOver(f"{limit} This run ends here, and a person is asked.")
    return task


def make_subtask(session: Session, own: Task, spec: TaskSpec) -> None:
    """Make the new task a held subtask of the run's own, or refuse an option that is beyond the run's bounds."""
    if own.kind is TaskKind.REVIEW:
        raise Forbidden("A reviewer creates no cards. Put what is needed in your feedback.")
    task = spec.task
    for name in spec.given:
        if bound := OPTIONS[name].run_bound:
            bound(session, own, task)
    task.held_by = own.id
    inherit(own, task)


def inherit(own: Task, task: Task) -> None:
    """Make `task` part of `own`, with its tenant, limits, and project or repository."""
    task.tenant = own.tenant
    task.part_of = own.id
    task.root_id = own.tree
    task.depth = own.depth + 1
    task.max_runtime_seconds = task.max_runtime_seconds or own.max_runtime_seconds
    task.max_retries = task.max_retries or own.max_retries
    task.project = own.project
    if own.repository and not own.project:
        task.workspace_kind = own.workspace_kind
        task.repository = own.repository
        task.host = own.host


def parents_of(session: Session, tx: Tx, spec: TaskSpec) -> list[Task]:
    task = spec.task
    links.check_count(tx, len(spec.parents))
    # A task ends after its subtasks, so a subtask that names it as a parent can only mean "once it lets go of me".
    owners = {owner.id for owner in task_trees.owners(tx, task)}
    parents = [parent for parent in session.cards(tx, spec.parents) if parent.id not in owners]
    check_quorum(task, len(parents))
    if parents and task.part_of:
        links.refuse_cycle(tx, [parent.id for parent in parents], task.part_of)
    return parents


def check_quorum(task: Task, parents: int) -> None:
    """Refuse a quorum above the number of parents. With none yet, they may still be linked."""
    if 0 < parents < (task.quorum or 0):
        raise Invalid(
            phrase(
                "A quorum of {quorum} can never be met by {parents}.",
                quorum=task.quorum,
                parents=count(parents, "parent"),
            )
        )
