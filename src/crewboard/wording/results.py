"""Which wording a verb's result gets."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from crewboard.domain.records import Comment, File, Run, Task
from crewboard.domain.states import Status
from crewboard.domain.text import count
from crewboard.ops.boards import BoardInfo, Removed
from crewboard.ops.files import Collected
from crewboard.ops.reading import Why
from crewboard.ops.steering import Pause
from crewboard.profiles.profile import Profile
from crewboard.wording import cards, graphs, home
from crewboard.wording.events import event_line
from crewboard.wording.style import PLAIN, Style, harmless, line

_DONE = {
    "create": "Created",
    "edit": "Edited",
    "assign": "Assigned",
    "link": "Linked",
    "unlink": "Unlinked",
    "block": "Blocked",
    "unblock": "Unblocked",
    "answer": "Answered",
    "promote": "Promoted",
    "shelve": "Shelved",
    "reclaim": "Reclaimed",
    "retry": "Reopened",
    "complete": "Completed",
    "cancel": "Cancelled",
    "archive": "Archived",
}


def _claimed(task: Task, style: Style) -> Iterable[str]:
    return [*cards.changed("Claimed", task, style), f"Workspace: {harmless(task.workspace_path or '')}"]


_BY_VERB: dict[str, Callable[[Any, Style], Iterable[str]]] = {
    **{name: partial(cards.changed, done) for name, done in _DONE.items()},
    "claim": _claimed,
    "list": cards.listing,
    "show": cards.details,
    "wait": cards.results,
    "runs": lambda found, style: cards.runs(found, style) if found else ["No runs yet."],
    "attachments": lambda found, style: cards.files(found, style) if found else ["No files."],
    "watch": lambda stream, style: (event_line(event, style) for event in stream),
    "tail": lambda stream, style: (event_line(event, style) for event in stream),
    "graph": graphs.tree,
    "stats": home.stats,
    "boards list": home.boards,
    "profiles list": home.roles,
    "config list": home.settings,
    "config get": lambda setting, _: [home.value(setting)],
    "config set": lambda setting, _: [home.changed_setting(setting)],
}


def render(verb_name: str, result: Any, style: Style = PLAIN) -> Iterable[str]:
    """Pieces of text to write one after another. They come as lazily as the result does."""
    if verb_name == "log":
        return map(harmless, result)
    return (f"{text}\n" for text in _BY_VERB.get(verb_name, _by_type)(result, style))


def _by_type(result: Any, style: Style) -> Iterable[str]:
    match result:
        case None:
            return []
        case Task():
            return [cards.headline(result, style)]
        case BoardInfo():
            return home.board(result, style)
        case Profile():
            return home.profile(result, style)
        case _:
            return [harmless(_sentence(result)).removesuffix("\n")]


def _sentence(result: Any) -> str:
    match result:
        case Comment():
            return f"Commented on {result.task_id}."
        case Run():
            return f"Noted for run {result.id} of {result.task_id}."
        case File():
            return f"Attached {line(result.name)} to {result.task_id} ({count(result.size, 'byte')})."
        case Why(status=Status.RUNNING | Status.DONE | Status.ARCHIVED):
            return f"{result.id}: {result.reason}"
        case Why():
            return f"{result.id} ({result.status}): {result.reason}"
        case Pause(paused=str(reason)):
            return home.paused(f'The board "{result.board}"', reason)
        case Pause():
            return f'Cards may start on the board "{result.board}".'
        case Removed():
            return f'Moved "{result.name}" to {result.moved_to}'
        case Collected():
            return f"Removed {count(len(result.workspaces), 'scratch folder')}."
        case _:
            return str(result)
