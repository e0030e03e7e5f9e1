"""What an import from Hermes brought over, and what it left behind."""

from dataclasses import dataclass, field

from crewboard.domain.text import count


@dataclass
class ImportedBoard:
    slug: str
    added: dict[str, int]  # by kind: card, link, run and so on
    already_here: int
    renamed: dict[str, str]  # the new id of each card whose own was taken
    no_profile: list[str]  # assignees of its cards
    notes: list[str]  # what was changed or left behind

    def __str__(self) -> str:
        added = ", ".join(count(number, kind) for kind, number in self.added.items() if number) or "nothing"
        had = f"; {count(self.already_here, 'card')} already here" if self.already_here else ""
        lines = [f'Board "{self.slug}": added {added}{had}.']
        if self.added["card"]:
            lines.append(f"It is paused. Look it over, then: kanban resume --board {self.slug}")
        lines += [f"{old} is {new} here, as its own id was not free." for old, new in self.renamed.items()]
        lines += [f'No profile "{name}": its cards keep it, and wait for one.' for name in self.no_profile]
        return "\n  ".join([*lines, *self.notes])


@dataclass
class Imported:
    profiles: list[str] = field(default_factory=list)
    boards: list[ImportedBoard] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        added = f"Profiles added: {', '.join(self.profiles) or 'none'}."
        return "\n".join(["\n  ".join([added, *self.notes]), *map(str, self.boards)])
