"""Which wording a verb's result gets."""

from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from typing import Any

from crewboard.domain.records import Task
from crewboard.domain.text import count
from crewboard.rendering import tasks
from crewboard.rendering.events import event_line
from crewboard.rendering.style import PLAIN, Style, harmless, line

_DONE = {
    "create": "Created",
    "edit": "Edited",
    "assign": "Assigned",
    "link": "Linked",
    "unlink": "Unlinked",
    "block": "Blocked",
    "unblock": "Unblocked",
    "promote": "Promoted",
    "shelve": "Shelved",
    "move": "Moved",
    "reclaim": "Reclaimed",
    "retry": "Reopened",
    "complete": "Completed",
    "approve": "Approved",
    "request-changes": "Asked for changes to",
    "cancel": "Cancelled",
    "archive": "Archived",
}


def _module(name: str) -> Any:
    return import_module(f"{__package__}.{name}")


def _later(name: str, *first: str) -> Callable[[Any, Style], Iterable[str]]:
    """A function of another module here, imported by the commands that use it and no others."""
    module, function = name.split(".")
    return lambda result, style: getattr(_module(module), function)(*first, result, style)


def _claimed(task: Task, style: Style) -> Iterable[str]:
    return [*tasks.changed("Claimed", task, style), f"Workspace: {harmless(task.workspace_path or '')}"]


def _answered(task: Task, style: Style) -> Iterable[str]:
    return [harmless(task.waiting)] if task.waiting else tasks.changed("Answered", task, style)


_BY_VERB: dict[str, Callable[[Any, Style], Iterable[str]]] = {
    **{name: partial(tasks.changed, done) for name, done in _DONE.items()},
    "answer": _answered,
    "claim": _claimed,
    "list": tasks.listing,
    "show": tasks.details,
    "wait": tasks.results,
    "runs": lambda found, style: tasks.runs(found, style) if found else ["No runs yet."],
    "attachments": lambda found, style: tasks.files(found, style) if found else ["No files."],
    "watch": lambda stream, style: (event_line(event, style) for event in stream),
    "events": lambda found, style: (event_line(event, style) for event in found),
    "tail": lambda stream, style: (event_line(event, style) for event in stream),
    "comment": lambda comment, _: [f"Commented on {comment.task_id}."],
    "heartbeat": lambda run, _: [f"Noted for run {run.id} of {run.task_id}."],
    "attach": lambda file, _: [f"Attached {line(file.name)} to {file.task_id} ({count(file.size, 'byte')})."],
    "history": _later("history.earlier"),
    "graph": _later("graphs.tree"),
    **dict.fromkeys(("init", "boards show", "boards create", "boards switch", "boards rename"), _later("home.board")),
    **dict.fromkeys(("profiles show", "profiles create", "profiles edit"), _later("home.profile")),
    "notify-subscribe": lambda made, _: [f"Subscribed: {line(str(made), 700)}"],
    "notify-unsubscribe": lambda ended, _: [f"Unsubscribed: {line(str(ended), 700)}"],
    "notify-list": lambda found, _: [harmless(str(one)) for one in found] or ["No subscriptions."],
    "stats": _later("home.stats"),
    "boards list": _later("home.boards"),
    "hosts list": _later("home.hosts"),
    "profiles list": _later("home.roles"),
    "memory list": _later("memory.notes"),
    "memory add": _later("memory.changed", "Saved"),
    "memory edit": _later("memory.changed", "It is now"),
    "memory rm": _later("memory.changed", "Removed"),
    "cron add": _later("schedules.added"),
    "cron list": _later("schedules.listing"),
    "cron rm": _later("schedules.changed", "Removed"),
    "cron pause": _later("schedules.changed", "Paused"),
    "cron resume": _later("schedules.resumed"),
    "cron run": _later("schedules.fired"),
    "config list": _later("home.settings"),
    "config get": lambda setting, _: [_module("home").value(setting)],
    "config set": lambda setting, _: [_module("home").changed_setting(setting)],
}


def render(verb_name: str, result: Any, style: Style = PLAIN) -> Iterable[str]:
    """Pieces of text to write one after another. They come as lazily as the result does."""
    if verb_name == "log":
        return map(harmless, result)
    return (f"{text}\n" for text in _BY_VERB.get(verb_name, _as_it_reads)(result, style))


def as_message(verb_name: str, result: Any) -> str:
    """The whole of a result that `calls.remote` has gathered."""
    return "".join(render(verb_name, [result] if verb_name == "log" else result)).strip() or "Nothing to show."


def _as_it_reads(result: Any, _: Style) -> Iterable[str]:
    return [] if result is None else [harmless(str(result)).removesuffix("\n")]
