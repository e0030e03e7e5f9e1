"""Changing a task's options after it was created. An edit never unblocks the task, and never stops its run."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from crewboard.access import goal_authority
from crewboard.access.session import Session
from crewboard.board import events, links, news, projects, reviews, runs, shown_work, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.domain.errors import Conflict, Forbidden, Invalid, NotFound
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Task, is_human
from crewboard.domain.states import Awaiting, Status
from crewboard.domain.text import phrase
from crewboard.services import assignees, news_reach, project_cards, task_creation, task_options
from crewboard.services.option_rules import Stage
from crewboard.services.task_options import EDITABLE, OPTIONS
from crewboard.services.task_spec import TaskSpec, fill_from_project, fill_workspace_defaults

_SHOWN = (*news.BRIEF, "priority")  # what the dashboard edits
_WHY_NOT = {
    Stage.NOT_STARTED: "has not started, so its {name} cannot change yet.",
    Stage.BETWEEN_RUNS: "has already run, so its {name} cannot change. Create a new card.",
    Stage.RUNNING: "is running, so its {name} cannot change. Stop it first: kanban block {id} REASON",
    Stage.HANDED_IN: "has handed in its own work and only waits for its subtasks, so its {name} cannot change.",
    Stage.IN_REVIEW: "is in review, so its {name} cannot change. To have it redone, first: kanban block {id} REASON",
    Stage.LANDING: "waits to land, so its {name} cannot change. To have it redone, first: kanban retry {id}",
    Stage.ENDED: "has ended, so its {name} cannot change. Reopen it first: kanban retry {id}",
}


def edit(
    session: Session,
    task_id: str,
    texts: Mapping[str, str],
    options: Mapping[str, Any],
    cleared: Collection[str],
    state: str | None = None,
) -> Task:
    """Change the task wholly or not at all. `texts` is its new title or result, and `cleared` the options to drop."""
    cleared = [_option_name(typed) for typed in cleared]
    values = {name: value for name, value in options.items() if value is not None}
    task_options.refuse_unknown([*values, *cleared], EDITABLE, "`kanban edit`")
    if both := [name for name in cleared if name in values]:
        raise Invalid(phrase('"{both}" is both set and cleared. Choose one.', both=both[0]))
    names = [name for name in EDITABLE if name in values or name in cleared]
    if not (names or texts):
        raise Invalid(phrase("Say what to change. `kanban edit --help` lists the options."))
    if session.actor.is_run and not {*texts, *names} <= {"title", "body"}:
        raise Forbidden("Only a person may edit more than a card's title and body.")
    task_options.refuse_to_members(session, dict.fromkeys(names))  # the old values are dropped
    task_options.refuse_to_members(session, values)
    changes = _parse(session, task_id, names, values)
    with session.write() as tx:
        task = session.card(tx, task_id)
        goal_authority.require_reach(session, tx, task)
        _refuse_too_late(tx, task, names)  # it may have moved on while the options were parsed
        if state is not None:
            _refuse_if_edited(task, state, [*texts, *names])
        _note_news(session, tx, task, {**texts, **changes})
        tasks.update(tx, task, **texts, **changes)
        _refuse_contradictions(tx, task, names)
        events.record(tx, task.id, EventKind.EDITED, session.run_id, fields=[*texts, *names], by=session.actor_name(tx))
        transitions.reconsider(tx, task)
    return task


def brief_state(task: Task) -> str:
    """Return a token of the task's title, body and priority, with a part for each."""
    return " ".join(_text_state(task, name) for name in _SHOWN)


def _text_state(task: Task, name: str) -> str:
    return shown_work.digest(name, getattr(task, name))


def _refuse_if_edited(task: Task, state: str, names: list[str]) -> None:
    if any(name in names and _text_state(task, name) not in state.split() for name in _SHOWN):
        raise Conflict(phrase("{task} was edited elsewhere since it was shown, so nothing was saved.", task=task.id))


def refit(session: Session, tx: Tx, task: Task, assignee: str | None) -> None:
    """Equip a project's task anew for the assignee that it is about to get, unless it has run."""
    if not projects.of(tx, task) or _has_run(tx, task):
        return
    was_chosen = project_cards.is_coding(session, task) and not task.repository
    draft = replace(task)
    project_cards.strip(session, tx, draft)
    draft.assignee = assignee
    project_cards.equip(session, tx, draft, keeps_workspace=was_chosen)
    fill_workspace_defaults(draft, session.home.host)
    tasks.update(tx, task, **{column: getattr(draft, column) for column in project_cards.COLUMNS})


def _note_news(session: Session, tx: Tx, task: Task, changes: Mapping[str, Any]) -> None:
    """Make a new title or body news for the workers that it concerns."""
    changed = [name for name in news.BRIEF if name in changes and changes[name] != getattr(task, name)]
    if changed:
        news.note_change(tx, task, session.actor_name(tx), session.run_id, EventKind.EDITED, changed)
        news_reach.warn(session, tx, task)


def _option_name(typed: str) -> str:
    """Return the option that this name or flag means: "max-runtime" is `max_runtime`, and "skill" is `skills`."""
    word = typed.strip().lower().lstrip("-")
    by_flag = {option.flag: name for name, option in OPTIONS.items()}
    return by_flag.get(f"--{word}", word.replace("-", "_"))


def _parse(session: Session, task_id: str, names: list[str], values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the new value of each column. An option that is named and has no value goes back to its default."""
    with session.read() as tx:
        task = session.card(tx, task_id)
        _refuse_too_late(tx, task, names)
        spec = TaskSpec(replace(task), parents=links.parents(tx, task.id), given=[*values])
        is_moved = "project" in names or bool(task.project and "workspace" in names)
        if is_moved:
            project_cards.strip(session, tx, spec.task)
    try:
        spec.profile = assignees.find(session, task.assignee) if task.assignee else None
    except (NotFound, Invalid):  # a task whose profile is gone or broken can still be edited
        spec.profile = None
    columns: list[str] = []
    blank = Task("", "")
    for name in names:
        option = OPTIONS[name]
        value = values.get(name, option.default)
        columns += option.columns
        if value is None:
            for column in option.columns:
                setattr(spec.task, column, getattr(blank, column))
        else:
            option.parse(session, spec, value)
    if is_moved:
        columns += project_cards.COLUMNS
        with session.read() as tx:
            fill_from_project(session, tx, spec)
    fill_workspace_defaults(spec.task, session.home.host)
    return {column: getattr(spec.task, column) for column in columns}


def _stage(tx: Tx, task: Task) -> Stage:
    if task.ending:
        return Stage.ENDED
    if task.status is Status.RUNNING:
        return Stage.RUNNING
    if task.status is Status.REVIEW:
        return Stage.IN_REVIEW
    if task.awaiting is Awaiting.LAND:
        return Stage.LANDING
    if task.awaiting is Awaiting.COMPLETE:
        return Stage.HANDED_IN
    return Stage.BETWEEN_RUNS if _has_run(tx, task) else Stage.NOT_STARTED


def _has_run(tx: Tx, task: Task) -> bool:
    """Whether a worker has had the task. A retry can clear `started_at`, so its runs count too."""
    return bool(task.started_at or runs.newest(tx, task.id, 1))


def _refuse_too_late(tx: Tx, task: Task, names: list[str]) -> None:
    stage = _stage(tx, task)
    for name in names:
        option = OPTIONS[name]
        if task.kind not in option.editable_kinds:
            raise Conflict(f'{task.id} is a {task.kind.replace("_", " ")}, which has no option "{name}".')
        if stage in option.editable:
            continue
        # Advice to stop or reopen the task is of no use where having run at all is the obstacle.
        is_final = Stage.BETWEEN_RUNS not in option.editable and _has_run(tx, task)
        reason = _WHY_NOT[Stage.BETWEEN_RUNS if is_final else stage]
        raise Conflict(f"{task.id} " + reason.format(id=task.id, name=f'"{name}"'))


def _refuse_contradictions(tx: Tx, task: Task, names: list[str]) -> None:
    """Refuse what the task's past and its links rule out."""
    if "reviewer" in names and not is_human(task.reviewer) and task.reviewer in reviews.authors(tx, task):
        raise assignees.self_review(task.reviewer)
    if "quorum" in names:
        task_creation.check_quorum(task, links.count_parents(tx, task.id))
