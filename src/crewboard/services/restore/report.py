"""What a restore or an import loaded."""

from dataclasses import dataclass, field

from crewboard.domain.text import count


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
