"""Tasks, their runs and their files as text."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

from crewboard.domain import clock
from crewboard.domain.records import File, Run, Task
from crewboard.domain.spend import Spend
from crewboard.domain.states import DROPPED, Ending, Status
from crewboard.domain.text import joined, phrase
from crewboard.rendering import events
from crewboard.rendering.style import Cell, Style, Tone, indented, line, table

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
    Ending.SKIPPED: ("»", "faint"),
}
_ALIGNED = 1000


def state(task: Task) -> str:
    """Return the task's status, or "cancelled" or "skipped"."""
    return task.ending if task.ending in DROPPED else task.status


def headline(task: Task, style: Style) -> str:
    mark, tone = _LOOKS[state(task)]
    about = style(style.say(state(task)), tone)
    if task.assignee:
        about += f", {task.assignee}"
    return f"{style(mark, tone)} {task.id}  {style(line(task.title, 500), 'strong')}  ({about})"


def listing(tasks: Iterable[Task], style: Style) -> Iterator[str]:
    """Render a line for each task, with the reason that it waits. Columns line up within each thousand."""
    remaining = iter(tasks)
    page = list(islice(remaining, _ALIGNED))
    if not page:
        yield phrase("No cards.")
    while page:
        rows = table([_row(task) for task in page], style)
        for task, row in zip(page, rows, strict=True):
            if task.waiting:
                _, tone = _LOOKS[task.status]
                yield row + "  " + style(f"— {line(why_waiting(task, style), 600)}", tone or "faint")
            else:
                yield row
        page = list(islice(remaining, _ALIGNED))


def why_waiting(task: Task, style: Style) -> str:
    """Return the reason that an explained task waits, in the reader's language."""
    if style.translate and task.waiting_cause:
        return style.say(task.waiting_cause)
    return task.waiting or ""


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


def changed(what: str, tasks: Task | Sequence[Task], style: Style) -> Iterator[str]:
    """Render a line for each task that says `what` happened to it, such as "Created", and where it stands now."""
    if isinstance(tasks, Task):
        tasks = [tasks]
    for task in tasks:
        about = []
        if state(task) != what.lower():
            _, tone = _LOOKS[state(task)]
            about.append(style(style.say(state(task)), tone))
        if task.assignee:
            about.append(task.assignee)
        elif not task.ending:
            about.append(style.say(phrase("unassigned")))
        note = f" ({', '.join(about)})" if about else ""
        yield f"{style.say(what)} {style(task.id, 'strong')}{note}: {line(task.title)}"


def results(tasks: Sequence[Task], style: Style) -> Iterator[str]:
    """Render the tasks' results. That of a single task stands alone, so that it can be piped on."""
    for task in tasks:
        if not task.ending:
            yield phrase("{task} runs again when its subtasks have ended.", task=task.id)
        elif len(tasks) == 1 and task.result:
            yield indented(task.result, "")
        else:
            yield headline(task, style)
            if task.result:
                yield indented(task.result)


def runs(attempts: Sequence[Run], style: Style, margin: str = "", told: Sequence[str | None] = ()) -> Iterator[str]:
    """Render each run with its step, summary and error. Text that is in `told` is not repeated."""
    for run, row in zip(attempts, table([_run_row(run) for run in attempts], style, margin), strict=True):
        yield row
        metadata = run.metadata and json.dumps(run.metadata, ensure_ascii=False)
        for text in (None if run.ended_at else run.step, run.summary, run.error, metadata):
            if text and text not in told:
                yield indented(text, margin + "  ")


def _run_row(run: Run) -> list[Cell]:
    spend = Spend(
        run.requests,
        run.input_tokens,
        run.output_tokens,
        run.cost_usd,
        run.cached_tokens,
        run.unknown_requests,
        run.unpriced_tokens,
    )
    used = [
        phrase("process {worker_pid}", worker_pid=run.worker_pid) if run.worker_pid and not run.ended_at else None,
        run.model,
        spend if run.requests else None,
    ]
    return [
        phrase("run {run}", run=run.id),
        (run.outcome, events.tone(run.outcome)) if run.outcome else (Status.RUNNING, "busy"),
        run.profile or "",
        (clock.local(run.started_at), "faint"),
        clock.span((run.ended_at or clock.now()) - run.started_at),
        (joined(", ", used), "faint"),
    ]


def size(byte_count: int) -> str:
    return phrase("1 byte") if byte_count == 1 else phrase("{count:,} bytes", count=byte_count)


def file_kind(file: File) -> str:
    kinds = (phrase("artifact"), phrase("source"), phrase("attachment"), phrase("superseded"), phrase("replaced"))
    return next((kind for kind in kinds if kind == file.kind), file.kind)


def files(found: Sequence[File], style: Style, margin: str = "") -> Iterator[str]:
    return table([[one.name, file_kind(one), size(one.size), one.path or ""] for one in found], style, margin)
