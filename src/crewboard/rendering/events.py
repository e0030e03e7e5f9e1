"""One line for each thing that happens on a board."""

import re
from collections.abc import Iterable, Iterator

from crewboard.domain import clock
from crewboard.domain.records import Event
from crewboard.domain.states import FAILURES
from crewboard.domain.text import Phrase
from crewboard.rendering.style import PLAIN, Style, Tone, line

# An event shows those of its kind's phrases whose values it has.
PHRASES = {
    "created": ("{title}", "for {assignee}"),
    "linked": ("waits for {parent}",),
    "unlinked": ("no longer waits for {parent}",),
    "promoted": ("ready to start",),
    "demoted": ("has to wait again",),
    "claimed": ("by {profile}",),
    "spawned": ("process {pid}", "on {host}"),
    "commented": ("{author}:", "{body}"),
    "assigned": ("to {assignee}",),
    "edited": ("{fields}",),
    "blocked": ("{reason}",),
    "approved": ("{work}",),
    "landed": ("on {base} as {commit}",),
}
_TONES: dict[str, Tone] = {
    "completed": "good",
    "approved": "good",
    "landed": "good",
    "sent_back": "warning",
    "landing_held": "warning",
    "changes_requested": "warning",
    "escalated": "warning",
    "blocked": "warning",
    "paused": "warning",
    "provider_paused": "warning",
    "schedule_skipped": "warning",
    "schedule_failed": "bad",
    "key_rejected": "bad",
    "cancelled": "bad",
    "claimed": "busy",
    "spawned": "busy",
    **dict.fromkeys(FAILURES, "bad"),
}


def tone(kind: str) -> Tone | None:
    """Return the tone of an event's kind or a run's outcome."""
    return _TONES.get(kind)


def detail(event: Event, style: Style = PLAIN) -> str:
    """Say what an event holds, and who caused it."""
    values = {key: ", ".join(map(str, v)) if isinstance(v, list) else v for key, v in event.payload.items()}
    by = values.pop("by", None)
    if phrases := PHRASES.get(event.kind):
        parts = [
            style.say(Phrase.of(template, values))
            for template in phrases
            if all(name in values for name in re.findall(r"{(\w+)}", template))
        ]
    else:
        parts = [str(value) for value in values.values()]
    text = line(" ".join(parts))
    if not by or text.rstrip(".").endswith(f"by {by}"):
        return text
    return f"{text} ({line(by)})".strip()


def event_lines(found: Iterable[Event], style: Style) -> Iterator[str]:
    return (event_line(event, style) for event in found)


def event_line(event: Event, style: Style = PLAIN) -> str:
    when = style(clock.local(event.created_at)[11:], "faint")
    kind = style(event.kind, tone(event.kind))
    padding = " " * (10 - len(event.kind))
    return f"{when}  {event.task_id or 'board':10}  {kind}{padding}  {detail(event, style)}".rstrip()
