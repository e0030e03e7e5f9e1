"""A notice as a chat message."""

from typing import NamedTuple

from crewboard.board.notices import Notice
from crewboard.domain.chat import Button
from crewboard.domain.choices import CHINESE, Choice
from crewboard.domain.kinds import NoticeKind
from crewboard.domain.reason_codes import Code
from crewboard.domain.text import clip, one_line

_LONGEST = 30_000
_OF_WORK = (NoticeKind.DONE, NoticeKind.ANSWER, NoticeKind.PLAN, NoticeKind.REVIEW)


class Paragraph(NamedTuple):
    text: str
    is_markdown: bool = False


def text(notice: Notice) -> str:
    """Return the notice with its Markdown as it was written."""
    return "\n\n".join(paragraph.text for paragraph in paragraphs(notice))


def paragraphs(notice: Notice) -> list[Paragraph]:
    """Return the notice's parts. Only a worker's words are Markdown: a title, an error or a command's reply is not."""
    facts = notice.content
    whole = str(facts.get("text") or "").strip()
    said = [Paragraph(clip(whole, _LONGEST), _is_written_by_worker(notice))]
    if len(whole) > _LONGEST and notice.task_id:
        said.append(Paragraph(f"All of it: kanban show {notice.task_id}"))
    card = f"{one_line(facts.get('title', ''), 200)} ({notice.task_id})"
    steps = "\n".join(f"• {one_line(step, 200)}" for step in facts.get("steps", ()))
    layouts: dict[str, list[str | Paragraph]] = {
        "done": [f"✓ Done: {card}", *said],
        "question": [f"? {card} asks:", *said, "" if facts.get("actions") else "Reply to this message to answer."],
        "stopped": [f"! {card} has stopped.", *said],
        "review": [f"◆ {card} is up for review.", *said, f"The work: {facts['work']}" if facts.get("work") else ""],
        "cancelled": [f"✗ Cancelled: {card}", *said],
        "plan": [*said, steps, f"Started as {notice.task_id}."],
        "paused": [f"! {card} has to wait: {said[0].text}"],
    }
    parts = [*layouts.get(notice.kind, said if whole else ["Done."]), _choices(notice)]
    found = [Paragraph(part) if isinstance(part, str) else part for part in parts]
    return [paragraph for paragraph in found if paragraph.text]


def _is_written_by_worker(notice: Notice) -> bool:
    if notice.kind is NoticeKind.QUESTION:
        cause = notice.content.get("cause")
        return not cause or cause["code"] == Code.WORDS
    return notice.kind in _OF_WORK


def _choices(notice: Notice) -> str:
    actions = notice.content.get("actions")
    if not actions or not notice.task_id:  # a schedule's ask gives its word in its own text
        return ""
    lines = [f'• "{one["words"]}" ({CHINESE[Choice(one["words"])]}): {one["effect"]}' for one in actions]
    return "\n".join(["Reply with exactly one of these. Any other reply is a comment.", *lines])


def buttons(notice: Notice) -> list[Button]:
    words = [action["words"] for action in notice.content.get("actions", ())]
    return [Button(one[0].upper() + one[1:], one) for one in words]
