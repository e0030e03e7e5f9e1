"""A notice as a chat message."""

from typing import NamedTuple

from crewboard.board.notices import Notice
from crewboard.domain import questions, reasons, zones
from crewboard.domain.chat import Button
from crewboard.domain.choices import CHINESE, Choice
from crewboard.domain.kinds import NoticeKind
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.text import clip, joined, one_line, phrase
from crewboard.domain.translations import look_up, translated

_LONGEST = 30_000
_CHINESE_LABELS = {choice.value: word for choice, word in CHINESE.items()} | {"GO": "开始"}
_OF_WORK = (NoticeKind.DONE, NoticeKind.ANSWER, NoticeKind.PLAN, NoticeKind.REVIEW)


class Paragraph(NamedTuple):
    text: str
    is_markdown: bool = False


def text(notice: Notice) -> str:
    """Return the notice with its Markdown as it was written."""
    return "\n\n".join(paragraph.text for paragraph in paragraphs(notice))


def paragraphs(notice: Notice, language: str = "en", zone: str | None = None) -> list[Paragraph]:
    """Return the notice's parts. Only a worker's words are Markdown: a title, an error or a command's reply is not."""
    facts = notice.content
    whole = _said(notice, language)
    said = [Paragraph(clip(whole, _LONGEST), _is_written_by_worker(notice))]
    if len(whole) > _LONGEST and notice.task_id:
        said.append(Paragraph(phrase("All of it: kanban show {task}", task=notice.task_id)))
    card = f"{one_line(facts.get('title', ''), 200)} ({notice.task_id})"
    steps = "\n".join(f"• {one_line(step, 200)}" for step in facts.get("steps", ()))
    code = [translated(reasons.from_json(one), language) for one in facts.get("code", ())]
    started = phrase("Started as {task}.", task=notice.task_id)
    if facts.get("again"):
        started = phrase("{task} goes on with this plan.", task=notice.task_id)
    unread = phrase("This was made before your latest message was read, so it may lack a change that you asked for.")
    layouts: dict[str, list[str | Paragraph]] = {
        "done": [phrase("✓ Done: {card}", card=card), unread if facts.get("message_unread") else "", *said, *code],
        "question": [
            phrase("? {card} asks:", card=card),
            *said,
            "" if facts.get("actions") else phrase("Reply to this message to answer."),
        ],
        "stopped": [phrase("! {card} has stopped.", card=card), *said],
        "review": [
            phrase("◆ {card} is up for review.", card=card),
            *said,
            phrase("The work: {work}", work=facts["work"]) if facts.get("work") else "",
        ],
        "cancelled": [phrase("✗ Cancelled: {card}", card=card), *said],
        "plan": [*said, steps, started],
        "paused": [phrase("! {card} has to wait: {text}", card=card, text=said[0].text)],
    }
    parts = [*layouts.get(notice.kind, said if whole else [phrase("Done.")]), _choices(notice, language, zone)]
    found = [Paragraph(part) if isinstance(part, str) else part for part in parts]
    return [one._replace(text=translated(one.text, language)) for one in found if one.text]


def _said(notice: Notice, language: str) -> str:
    """Return the notice's text. If it starts with a reason of the board's, that part is translated."""
    stored = str(notice.content.get("text") or "").strip()
    if language == "en" or not notice.content.get("cause"):
        return stored
    reason = reasons.from_json(notice.content["cause"])
    return stored.replace(str(reason).strip(), translated(reason, language).strip(), 1)


def _is_written_by_worker(notice: Notice) -> bool:
    if notice.kind is NoticeKind.QUESTION:
        cause = notice.content.get("cause")
        return not cause or cause["code"] == Code.WORDS
    return notice.kind in _OF_WORK


def _choices(notice: Notice, language: str, zone: str | None) -> str:
    if notice.content.get("choices"):
        return _answers(notice, zone)
    actions = notice.content.get("actions")
    if not actions or not notice.task_id:  # a schedule's ask gives its word in its own text
        return ""
    lines = [_choice(Choice(one["words"]), look_up(one["effect"], language)) for one in actions]
    return joined("\n", [phrase("Reply with exactly one of these. Any other reply is a comment."), *lines])


def _answers(notice: Notice, zone: str | None) -> str:
    """Return the answers that a worker offers, and what happens without one."""
    facts = notice.content
    lines: list[object] = [f"{one.mark} {one.words}" for one in questions.listed(facts["choices"])]
    if facts["default"]:
        lines.append(Reason(Code.DEFAULT_DUE, choice=facts["default"], time=zones.stamp(facts["default_at"], zone)))
    return joined("\n", lines)


def _choice(choice: Choice, effect: str) -> str:
    return phrase('• "{words}" ({chinese}): {effect}', words=choice.value, chinese=CHINESE[choice], effect=effect)


def _label(words: str, language: str) -> str:
    """Return a button's label, which is also a word that may be typed in its place."""
    if language == "zh":
        return _CHINESE_LABELS.get(words, words)
    return words[0].upper() + words[1:]


def buttons(notice: Notice, language: str = "en") -> list[Button]:
    if notice.content.get("choices"):
        # A worker's words may not fit in a button's data, and could be read as a command.
        return [Button(one.words, one.handle) for one in questions.listed(notice.content["choices"])]
    words = [action["words"] for action in notice.content.get("actions", ())]
    return [Button(_label(one, language), one) for one in words]
