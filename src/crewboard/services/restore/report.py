"""What a restore or an import loaded."""

from dataclasses import dataclass, field

from crewboard.domain.people import Person
from crewboard.domain.text import count

_BROUGHT_BACK = (
    "These people come from the backup, with the access that they had then: {}. "
    "Their tokens, sessions and chat accounts work, except those that this home knew to be revoked. "
    "Look them over: kanban tokens, kanban sessions, kanban users accounts"
)


def about_people(in_backup: list[Person], present: list[Person]) -> list[str]:
    """Say whose access the restore has kept, and whom it has brought back or taken away."""
    restored = {one.name for one in in_backup}
    here = {one.name for one in present}
    groups = {
        "These people keep the access that they have now: {}.": [one for one in present if one.name in restored],
        "The backup lacks these people, so add them again: {}.": [one for one in present if one.name not in restored],
        _BROUGHT_BACK: [one for one in in_backup if one.name not in here],
    }
    return [text.format(_listed(group)) for text, group in groups.items() if group]


def _listed(group: list[Person]) -> str:
    return ", ".join(f"{one.name} ({one.access})" for one in group)


@dataclass
class LoadedBoard:
    slug: str
    cards: int
    paused_schedules: list[str]


@dataclass
class Loaded:
    boards: list[LoadedBoard]
    moved_aside: list[str]
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"Moved aside: {path}" for path in self.moved_aside] + self.notes
        for board in self.boards:
            flag = f"--board {board.slug}"
            lines.append(f'Loaded "{board.slug}" with {count(board.cards, "card")}, paused: kanban resume {flag}')
            lines += [f'  Its schedule is paused: kanban cron resume "{one}" {flag}' for one in board.paused_schedules]
        return "\n".join(lines)
