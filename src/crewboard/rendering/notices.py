"""A notice as a chat message."""

from crewboard.board.notices import Notice
from crewboard.domain.chat import Button
from crewboard.domain.choices import CHINESE, Choice
from crewboard.domain.text import clip, one_line

_LONGEST = 30_000


def text(notice: Notice) -> str:
    facts = notice.content
    said = str(facts.get("text") or "").strip()
    if len(said) > _LONGEST:
        said = clip(said, _LONGEST) + (f"\n\nAll of it: kanban show {notice.task_id}" if notice.task_id else "")
    card = f"{one_line(facts.get('title', ''), 200)} ({notice.task_id})"
    paragraphs = {
        "done": [f"✓ Done: {card}", said],
        "question": [f"? {card} asks:", said, "" if facts.get("actions") else "Reply to this message to answer."],
        "stopped": [f"! {card} has stopped.", said],
        "review": [f"◆ {card} is up for review.", said, f"The work: {facts['work']}" if facts.get("work") else ""],
        "cancelled": [f"✗ Cancelled: {card}", said],
        "plan": [
            said,
            "\n".join(f"• {one_line(step, 200)}" for step in facts.get("steps", ())),
            f"Started as {notice.task_id}.",
        ],
        "paused": [f"! {card} has to wait: {said}"],
    }.get(notice.kind, [said or "Done."])
    return "\n\n".join(filter(None, [*paragraphs, _choices(notice)]))


def _choices(notice: Notice) -> str:
    actions = notice.content.get("actions")
    if not actions or not notice.task_id:  # a schedule's ask gives its word in its own text
        return ""
    lines = [f'• "{one["words"]}" ({CHINESE[Choice(one["words"])]}): {one["effect"]}' for one in actions]
    return "\n".join(["Reply with exactly one of these. Any other reply is a comment.", *lines])


def buttons(notice: Notice) -> list[Button]:
    words = [action["words"] for action in notice.content.get("actions", ())]
    return [Button(one[0].upper() + one[1:], one) for one in words]


def split(whole: str, limit: int) -> list[str]:
    """Split text into pieces of at most `limit` UTF-16 units, cut after a line or a word where there is one."""
    pieces = []
    while whole:
        fits = whole[:limit].encode("utf-16-le")[: 2 * limit].decode("utf-16-le", "ignore")
        if len(fits) < len(whole):
            ends = (fits.rfind(gap, len(fits) // 2) for gap in "\n 。")
            fits = fits[: next((end + 1 for end in ends if end >= 0), None)]
        pieces.append(fits)
        whole = whole[len(fits) :]
    return [piece for piece in pieces if piece.strip()]
