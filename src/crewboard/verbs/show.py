"""The verb that shows one task with all that belongs to it."""

import os
from collections.abc import Iterable, Iterator

from crewboard.access.session import Session
from crewboard.board import comments, events, folder_changes, links, open_choices, runs, spending, task_trees
from crewboard.board.folder_changes import FolderChanges
from crewboard.calls.parameters import TaskId
from crewboard.calls.registry import verb
from crewboard.calls.verb import AsTool, Permission, Section
from crewboard.domain import clock
from crewboard.domain.choices import Offer
from crewboard.domain.errors import StorageError
from crewboard.domain.lazy_dataclasses import dataclass
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Comment, Event, File, Run, Task
from crewboard.domain.spend import Spend, dollars
from crewboard.domain.text import count, phrase, some
from crewboard.rendering import events as event_text
from crewboard.rendering import tasks as task_text
from crewboard.rendering.style import Cell, Style, facts, indented, line, table
from crewboard.services import result_files, task_files
from crewboard.services.explanations import Explainer

_NAMED = 20  # ids or paths in one list
_RECENT = 15  # events


@dataclass
class Details:
    """A card with all that belongs to it."""

    task: Task
    latest_summary: str | None
    parents: list[str]
    children: list[str]
    subtasks: list[str]
    progress: tuple[int, int]
    counts_children: bool  # whether `progress` is theirs, for want of subtasks
    comments: list[Comment]
    events: list[Event]
    runs: list[Run]
    files: list[File]
    spend: Spend
    tree_spend: Spend  # with its subtasks'
    offer: Offer | None  # what it asks of a person
    changes: list[FolderChanges]  # in a `dir:` workspace, run by run
    code: list[Reason]  # where its commits are, once it is done: on the base, or only on a branch


def _render(details: Details, style: Style) -> Iterator[str]:
    task = details.task
    yield task_text.headline(task, style)
    yield from facts(_about(details), style, "  ")
    events_title = phrase("Events")
    if len(details.events) > _RECENT:
        events_title = phrase("Events (the last {recent} of {count:,})", recent=_RECENT, count=len(details.events))
    sections: dict[str, Iterable[str]] = {
        phrase("Needs a person"): _asked(details, style),
        phrase("Body"): [indented(task.body)] if task.body.strip() else [],
        phrase("Result"): [indented(task.result)] if task.result else [],
        phrase("Code"): [indented(style.say(one)) for one in details.code],
        phrase("Comments"): _comments(details.comments, style),
        phrase("Runs"): task_text.runs(details.runs, style, "  ", told=(task.result, task.block_reason)),
        phrase("Changes in the folder"): _folder_changes(details),
        phrase("Files"): task_text.files(details.files, style, "  "),
        events_title: table([_event_row(event, style) for event in details.events[-_RECENT:]], style, "  "),
    }
    for title, content in sections.items():
        lines = list(content)
        if lines:
            yield ""
            yield style(style.say(title), "strong")
            yield from lines


def _comments(found: Iterable[Comment], style: Style) -> Iterator[str]:
    for comment in found:
        delivery = f", {style.say(comment.delivery.label)}" if comment.delivery else ""
        yield "  " + style(f"{line(comment.author)}, {clock.local(comment.created_at)}{delivery}", "faint")
        yield indented(comment.body, "    ")


def _event_row(event: Event, style: Style) -> list[Cell]:
    when: Cell = (clock.local(event.created_at), "faint")
    return [when, (event.kind, event_text.tone(event.kind)), event_text.detail(event, style)]


def _budget(task: Task) -> str | None:
    if task.budget_usd:
        return dollars(task.budget_usd)
    if task.budget_tokens:
        return count(task.budget_tokens, "token")
    return None


def _asked(details: Details, style: Style) -> Iterator[str]:
    if not details.offer or details.task.review_id:
        return
    if details.task.block_reason:
        yield indented(style.say(details.task.why_blocked) if style.translate else details.task.block_reason)
    if details.offer.work:
        yield indented(style.say(phrase("Up for review: {work}", work=details.offer.work)))
    commands = details.offer.commands(details.task.id)
    if not details.offer.actions and not details.offer.choices:
        commands = phrase("To answer: {commands}", commands=commands)
    yield style(indented(style.say(commands)), "warning")


def _about(details: Details) -> dict[str, object]:
    task = details.task
    return {
        phrase("waiting"): None if task.block_reason else task.waiting_cause or task.waiting,
        phrase("tenant"): task.tenant,
        phrase("project"): task.project,
        phrase("priority"): task.priority,
        phrase("model"): task.model,
        phrase("skills"): task.skills,
        phrase("workspace"): task.workspace_path or task.workspace_kind,
        phrase("repository"): task.repository,
        phrase("host"): task.workspace_kind == "scratch" and task.host,
        phrase("branch"): task.branch_name,
        phrase("check"): task.check,
        phrase("reviewer"): task.reviewer,
        "goal turns": task.goal_max_turns,
        phrase("max runtime"): task.max_runtime_seconds and f"{task.max_runtime_seconds:g}s",
        phrase("max retries"): task.max_retries,
        phrase("budget"): _budget(task),
        phrase("used"): details.spend.requests and details.spend,
        phrase("tree used"): details.tree_spend != details.spend and details.tree_spend,
        phrase("created"): phrase(
            "{created_at} by {created_by}", created_at=clock.local(task.created_at), created_by=task.created_by
        ),
        phrase("started"): task.started_at and clock.local(task.started_at),
        phrase("ended"): task.completed_at and clock.local(task.completed_at),
        phrase("parents"): some(details.parents, _NAMED),
        phrase("children"): some(details.children, _NAMED),
        phrase("part of"): task.part_of,
        phrase("subtasks"): some(details.subtasks, _NAMED),
        phrase("progress"): details.progress[1] and _progress(details),
    }


def _progress(details: Details) -> str:
    done, total = details.progress
    if details.counts_children:
        return phrase("{done}/{total} children done", done=done, total=total)
    return phrase("{done}/{total} done", done=done, total=total)


def _folder_changes(details: Details) -> Iterator[str]:
    for changes in details.changes:
        if changes.no_snapshot:
            yield f"  run {changes.run_id}: not known, as it had no snapshot: {line(changes.no_snapshot, 500)}"
            continue
        yield f"  run {changes.run_id}" + (f", undone {clock.local(changes.undone_at)}" if changes.undone_at else "")
        for kind, total, paths in changes.groups:
            more = f" and {total - _NAMED:,} more" if total > _NAMED else ""
            yield f"    {kind} {total:,}: {', '.join(line(path) for path in paths[:_NAMED])}{more}"
    if any(changes.can_be_undone for changes in details.changes):
        yield phrase("  To put it back: kanban undo {task}", task=details.task.id)


@verb(
    permission=Permission.READ,
    for_runs=True,
    section=Section.LOOK,
    rank=2,
    render=_render,
    tool=AsTool(["task_id"]),
    editor=AsTool(["task_id"], replies_in_json=True),
)
def show(session: Session, task_id: TaskId | None = None) -> Details:
    """Show a card with its links, comments, runs and files.

    Args:
        task_id: The card. A worker may leave this out.
    """
    with session.read() as tx:
        task = session.card(tx, task_id)
        attempts = runs.of(tx, task.id)
        details = Details(
            task,
            _latest_summary(task, attempts),
            links.parents(tx, task.id),
            links.children(tx, task.id),
            task_trees.subtask_ids(tx, task.id),
            task_trees.progress(tx, task.id),
            task_trees.counts_children(tx, task.id),
            comments.of(tx, task.id),
            events.of(tx, task.id),
            attempts,
            result_files.listing(session, tx, task),
            spending.of_card(tx, task.id),
            spending.of_tree(tx, task.id),
            open_choices.of(tx, task),
            folder_changes.of(tx, task.id),
            result_files.code(tx, task),
        )
    Explainer(session)([task])
    try:
        task_files.fetched(session, details.files)
    except StorageError:  # the card is where a person reads that the store is down
        for file in details.files:
            file.path = file.path if os.path.exists(file.path or "") else None
    return details


def _latest_summary(task: Task, attempts: list[Run]) -> str | None:
    return task.block_reason or next((run.summary for run in reversed(attempts) if run.summary), None) or task.result
