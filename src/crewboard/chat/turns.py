"""Plain text. Each message is a card for the orchestrator, so a turn has a run's limits, log and recovery."""

from importlib.resources import files

from crewboard.board import inbox, notices, tasks
from crewboard.board.notices import Notice
from crewboard.domain.chat import Incoming
from crewboard.domain.records import Task
from crewboard.domain.text import clip, one_line
from crewboard.ops import cards, limits, onboarding
from crewboard.ops.session import Session
from crewboard.profiles.starters import ORCHESTRATOR
from crewboard.wording import notices as wording

_REMEMBERED = 12
_QUOTED_CHARS = 8000
_BRIEF = (files(__package__) / "turn.md").read_text(encoding="utf-8")


def start(first: Session, session: Session, message: Incoming, quoted: Notice | None) -> tuple[Task, list[str]]:
    """The turn's card, and what had to be set up for it."""
    limits.text(session.settings, "message", message.text)
    notes = onboarding.prepare(session, ORCHESTRATOR)
    with first.read() as tx:
        said = inbox.history(tx, message.address, _REMEMBERED)
    with session.write() as tx:
        replies = notices.latest_for(tx, message.address, _REMEMBERED)
        said += [(notice.created_at + 0.5, "The board", wording.text(notice)) for notice in replies]
        history = "\n\n".join(f"{who}: {clip(text, 1200)}" for _, who, text in sorted(said)[-_REMEMBERED:])
        body = _BRIEF.format(
            who=message.user_name, text=message.text + quotation(quoted), history=history or "Nothing."
        )
        task = cards.create(session, title(session, message.text), body=body, assignee=ORCHESTRATOR)
        tasks.update(tx, task, chat=str(message.address), priority=tasks.FIRST)
    return task, notes


def quotation(notice: Notice | None) -> str:
    """What a brief says of the notice that its message replies to."""
    if not notice:
        return ""
    about = f", about the card {notice.task_id}" if notice.task_id else ""
    lines = "".join(f"\n> {line}" for line in clip(wording.text(notice), _QUOTED_CHARS).splitlines())
    return f"\n\nThat is a reply to this message from the board{about}:\n{lines}"


def title(session: Session, text: str) -> str:
    line, limit = text.strip().partition("\n")[0].strip(), min(200, session.settings.title_chars)
    return line if len(line) <= limit else one_line(line, limit)
