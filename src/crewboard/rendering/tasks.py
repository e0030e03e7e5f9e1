"""Cards, their runs and their files."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from crewboard.domain import clock
from crewboard.domain.records import File, Run, Task
from crewboard.domain.spend import Spend, dollars
from crewboard.domain.states import Ending, Status
from crewboard.domain.text import count, some
from crewboard.rendering import events
from crewboard.rendering.style import Cell, Style, Tone, facts, indented, line, table

if TYPE_CHECKING:  # a command imports only its own verb
    from crewboard.verbs.listing import Details

_LOOKS: dict[str, tuple[str, Tone | None]] = {
    Status.TRIAGE: ("?", "faint"),
    Status.TODO: ("·", None),
    Status.READY: ("○", None),
    Status.RUNNING: ("●", "busy"),
    Status.BLOCKED: ("!", "warning"),
    Status.REVIEW: ("◆", "warning"),
    Status.DONE: ("✓", "good"),
    Status.ARCHIVED: ("-", "faint"),
    Ending.CANCELLED: ("✗", "faint"),
}
_NAMED = 20
_RECENT = 15


def state(task: Task) -> str:
    return Ending.CANCELLED if task.ending is Ending.CANCELLED else task.status


def headline(task: Task, style: Style) -> str:
    mark, tone = _LOOKS[state(task)]
    about = style(state(task), tone) + (f", {task.assignee}" if task.assignee else "")
    return f"{style(mark, tone)} {task.id}  {style(line(task.title, 500), 'strong')}  ({about})"


def listing(cards: Iterable[Task], style: Style) -> Iterator[str]:
    remaining, any_shown = iter(cards), False
    while page := list(islice(remaining, 1000)):
        any_shown = True
        for task, row in zip(page, table([_row(task) for task in page], style), strict=True):
            reason = style(f"— {line(task.waiting, 600)}", _LOOKS[task.status][1] or "faint") if task.waiting else ""
            yield f"{row}  {reason}" if reason else row
    if not any_shown:
        yield "No cards."


def _row(task: Task) -> list[Cell]:
    mark, tone = _LOOKS[state(task)]
    tenant = f"[{task.tenant}]" if task.tenant else ""
    return [(mark, tone), task.id, (state(task), tone), task.assignee or ("-", "faint"), (tenant, "faint"), task.title]


def counts(by_status: Mapping[str, int]) -> str:
    """Say how many tasks have each status, such as "2 ready, 1 done"."""
    return ", ".join(f"{by_status[status]:,} {status}" for status in Status if by_status.get(status)) or "no cards"


def done(what: str) -> Callable[[Task | Sequence[Task], Style], Iterator[str]]:
    """Return the rendering for a verb that changes tasks. `what` is its past tense, such as "Created"."""
    return partial(changed, what)


def changed(done: str, cards: Task | Sequence[Task], style: Style) -> Iterator[str]:
    """`done` says what happened to them, such as "Created"."""
    for task in [cards] if isinstance(cards, Task) else cards:
        now = "" if state(task) == done.lower() else style(state(task), _LOOKS[state(task)][1])
        about = ", ".join(filter(None, [now, task.assignee or ("" if task.ending else "unassigned")]))
        yield f"{done} {style(task.id, 'strong')}{f' ({about})' if about else ''}: {line(task.title)}"


def results(cards: Sequence[Task], style: Style) -> Iterator[str]:
    for task in cards:
        if not task.ending:
            yield f"{task.id} runs again when its subtasks have ended."
        elif len(cards) == 1 and task.result:
            yield indented(task.result, "")
        else:
            yield headline(task, style)
            if task.result:
                yield indented(task.result)


def details(card: Details, style: Style) -> Iterator[str]:
    task = card.task
    yield headline(task, style)
    yield from facts(_about(card), style, "  ")
    recent = card.events[-_RECENT:]
    sections: dict[str, Iterable[str]] = {
        "Needs a person": _asked(card, style),
        "Body": [indented(task.body)] if task.body.strip() else [],
        "Result": [indented(task.result)] if task.result else [],
        "Comments": (
            f"  {style(f'{line(one.author)}, {clock.local(one.created_at)}', 'faint')}\n{indented(one.body, '    ')}"
            for one in card.comments
        ),
        "Runs": runs(card.runs, style, "  ", told=(task.result, task.block_reason)),
        "Changes in the folder": _folder_changes(card),
        "Files": files(card.files, style, "  "),
        "Events" if recent == card.events else f"Events (the last {_RECENT} of {len(card.events):,})": table(
            [[(clock.local(e.created_at), "faint"), (e.kind, events.tone(e.kind)), events.detail(e)] for e in recent],
            style,
            "  ",
        ),
    }
    for title, content in sections.items():
        if lines := list(content):
            yield from ("", style(title, "strong"), *lines)


def _asked(card: Details, style: Style) -> Iterator[str]:
    if not card.offer or card.task.review_id:
        return
    if card.task.block_reason:
        yield indented(card.task.block_reason)
    if card.offer.work:
        yield indented(f"Up for review: {card.offer.work}")
    commands = card.offer.commands(card.task.id)
    yield style(indented(commands if card.offer.actions else f"To answer: {commands}"), "warning")


def _about(card: Details) -> dict[str, object]:
    task = card.task
    return {
        "waiting": None if task.block_reason else task.waiting,
        "tenant": task.tenant,
        "priority": task.priority,
        "model": task.model,
        "skills": task.skills,
        "workspace": task.workspace_path or task.workspace_kind,
        "repository": task.repository,
        "host": task.workspace_kind == "scratch" and task.host,
        "branch": task.branch_name,
        "check": task.check,
        "reviewer": task.reviewer,
        "max runtime": task.max_runtime_seconds and f"{task.max_runtime_seconds:g}s",
        "max retries": task.max_retries,
        "budget": dollars(task.budget_usd)
        if task.budget_usd
        else task.budget_tokens and count(task.budget_tokens, "token"),
        "used": card.spend.requests and card.spend,
        "tree used": card.tree_spend != card.spend and card.tree_spend,
        "created": f"{clock.local(task.created_at)} by {task.created_by}",
        "started": task.started_at and clock.local(task.started_at),
        "ended": task.completed_at and clock.local(task.completed_at),
        "parents": some(card.parents, _NAMED),
        "children": some(card.children, _NAMED),
        "part of": task.part_of,
        "subtasks": some(card.subtasks, _NAMED),
        "progress": card.progress[1] and "{}/{} done".format(*card.progress),
    }


def _folder_changes(card: Details) -> Iterator[str]:
    for changes in card.changes:
        if changes.no_snapshot:
            yield f"  run {changes.run_id}: not known, as it had no snapshot: {line(changes.no_snapshot, 500)}"
            continue
        yield f"  run {changes.run_id}" + (f", undone {clock.local(changes.undone_at)}" if changes.undone_at else "")
        for kind, total, paths in changes.groups:
            more = f" and {total - _NAMED:,} more" if total > _NAMED else ""
            yield f"    {kind} {total:,}: {', '.join(line(path) for path in paths[:_NAMED])}{more}"
    if any(changes.can_be_undone for changes in card.changes):
        yield f"  To put it back: kanban undo {card.task.id}"


def runs(attempts: Sequence[Run], style: Style, margin: str = "", told: Sequence[str | None] = ()) -> Iterator[str]:
    """A summary that is in `told` is not repeated."""
    for run, row in zip(attempts, table([_run_row(run) for run in attempts], style, margin), strict=True):
        yield row
        metadata = run.metadata and json.dumps(run.metadata, ensure_ascii=False)
        for text in (None if run.ended_at else run.step, run.summary, run.error, metadata):
            if text and text not in told:
                yield indented(text, margin + "  ")


def _run_row(run: Run) -> list[Cell]:
    used = [
        f"process {run.worker_pid}" if run.worker_pid and not run.ended_at else None,
        run.model,
        str(Spend(run.requests, run.input_tokens, run.output_tokens, run.cost_usd)) if run.requests else None,
    ]
    return [
        f"run {run.id}",
        (run.outcome, events.tone(run.outcome)) if run.outcome else ("running", "busy"),
        run.profile or "",
        (clock.local(run.started_at), "faint"),
        clock.span((run.ended_at or clock.now()) - run.started_at),
        (", ".join(filter(None, used)), "faint"),
    ]


def files(found: Sequence[File], style: Style, margin: str = "") -> Iterator[str]:
    return table([[one.name, one.kind, count(one.size, "byte"), one.path or ""] for one in found], style, margin)
