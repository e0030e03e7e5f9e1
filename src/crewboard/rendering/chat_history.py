"""A chat's earlier messages, as a model is shown them."""

from collections.abc import Sequence
from importlib.resources import files

from crewboard.board.inbox import Handled
from crewboard.board.notices import Notice
from crewboard.domain.text import clip, phrase
from crewboard.rendering import notices
from crewboard.services.chat.history import Quotation
from crewboard.settings.masks import Masker

_SAID_CHARS = 1200
_QUOTED_CHARS = 8000
NOT_QUOTED = phrase(
    "Only a message about one card or schedule is passed on with a reply, so the one replied to was left out."
)


def quoted(quotation: Quotation, mask: Masker) -> str:
    """Return what a brief says of the notice that its message replies to."""
    if quotation.is_left_out:
        return "That is a reply to a message from the board that you are not shown."
    notice = quotation.notice
    if not notice:
        return ""
    about = f", about the card {notice.task_id}" if notice.task_id else ""
    lines = "".join(f"\n> {line}" for line in clip(mask(notices.text(notice)), _QUOTED_CHARS).splitlines())
    return f"That is a reply to this message from the board{about}:\n{lines}"


def turn_context(who: str, quotation: Quotation, earlier: Sequence[Handled | Notice], mask: Masker) -> str:
    """Return what only the agent that answers a message is told."""
    template = (files(__package__) / "chat_turn.md").read_text(encoding="utf-8")
    quote = quoted(quotation, mask)
    return template.format(
        who=who,
        quotation=f"{quote}\n\n" if quote else "",
        history="\n\n".join(_line(said, mask) for said in earlier) or "Nothing.",
    )


def _line(said: Handled | Notice, mask: Masker) -> str:
    if isinstance(said, Handled):
        return f"{said.user_name}: {clip(mask(said.text), _SAID_CHARS)}"
    return f"The board: {clip(mask(notices.text(said)), _SAID_CHARS)}"
