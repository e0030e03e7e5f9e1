"""The verb that moves in from Hermes. Every command may load this module, so its machinery is imported on use."""

import os
from dataclasses import dataclass, field

from crewboard.domain.errors import CrewboardError, Invalid, NotFound
from crewboard.domain.text import count
from crewboard.ops.session import Session
from crewboard.ops.verbs import Access, verb
from crewboard.workspaces import folders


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
        had = f"; {count(self.already_here, 'card')} already here" * bool(self.already_here)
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


@verb("import hermes", access=Access.HOST)
def import_hermes(session: Session, home: str | None = None) -> Imported:
    """Copy in the boards and profiles of a Hermes home, which is only read. Imported boards start paused.

    Args:
        home: Its folder. Otherwise HERMES_HOME, or ~/.hermes.
    """
    from crewboard.hermes import boards, profiles
    from crewboard.ops.transfer import hermes_boards, hermes_profiles

    folder = folders.named(home or os.environ.get("HERMES_HOME") or "~/.hermes", remote=session.is_remote).resolve()
    if session.home.path.is_relative_to(folder):
        raise Invalid(f"{folder} holds Crewboard's own home. Name the Hermes home, or set KANBAN_HOME outside it.")
    sources, roles = boards.sources(folder), profiles.folders(folder)
    if not sources and not roles:
        raise NotFound(f"{folder} is not a Hermes home. Name the folder that holds kanban.db or config.yaml.")
    report, failures = Imported(), list[str]()
    memories = hermes_profiles.bring(session, roles, report, failures)
    if removed := [path.name for path in sorted(folder.glob("kanban/boards/_archived/*"))]:
        report.notes.append(f"Boards that were removed in Hermes stay behind: {', '.join(removed)}.")
    for source in sources:
        try:
            report.boards.append(hermes_boards.bring(session, source, memories))
        except (CrewboardError, OSError) as error:
            failures.append(f'The board "{source.slug}" was not imported. {error}')
    if not any(source.slug == "default" for source in sources):
        with session.on("default") as board:
            hermes_profiles.remember(board, memories, report.notes)
    if failures:
        raise CrewboardError("\n".join([*failures, "Mend that and import again. The rest is done:", str(report)]))
    return report
