"""The notes in a profile's memory, as text."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from crewboard.board.memory import Note
from crewboard.rendering.style import Style, indented, line


def _owner(note: Note) -> str:
    return note.profile + (f", tenant {line(note.tenant)}" if note.tenant else "")


def notes(found: Sequence[Note], style: Style) -> Iterator[str]:
    if not found:
        yield "No notes. To add one: kanban memory add --profile NAME TEXT"
    for owner, own in groupby(found, _owner):
        yield style(owner, "strong")
        for note in own:
            yield f"{style(f'{note.id:>5}', 'faint')}  {indented(note.text, ' ' * 7).lstrip()}"


def changed(done: str, note: Note, _: Style) -> list[str]:
    return [f"{done} note {note.id} of {_owner(note)}: {line(note.text)}"]
