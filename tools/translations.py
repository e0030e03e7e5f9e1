"""Keep the gettext catalogues in step with the source: `python -m tools.translations`.

It adds an empty entry for each new message, drops those that are gone, sorts, and names what is left to translate.
"""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from string import Formatter

from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po

import crewboard
from crewboard.calls import manual
from crewboard.calls.verb import Section
from crewboard.domain.kinds import EventKind
from crewboard.domain.reason_sentences import ENGLISH
from crewboard.domain.records import Delivery
from crewboard.domain.states import Ending, Move, Outcome, Status
from crewboard.domain.translations import FOLDER
from crewboard.rendering import events
from crewboard.settings.config import LANGUAGES

SOURCE = Path(crewboard.__file__).parent
CATALOGUES = [FOLDER / f"{language}.po" for language in LANGUAGES if language != "en"]
HEADER = """# Crewboard's own words, translated by a model. `make translations` adds, drops and sorts the entries.
msgid ""
msgstr ""
"Language: {language}\\n"
"MIME-Version: 1.0\\n"
"Content-Type: text/plain; charset=utf-8\\n"
"Content-Transfer-Encoding: 8bit\\n"

"""


def messages(source: Path = SOURCE) -> set[str]:
    """Return every text that needs a translation: phrases, reasons, and the names of states, events and sections."""
    found = {str(state) for state in (*Status, *Ending, *Move, *Outcome, *EventKind, *Delivery)}
    found.update(manual.translated_help())
    found.update(section.value for section in Section)
    for texts in (*ENGLISH.values(), *events.PHRASES.values()):
        found.update([texts] if isinstance(texts, str) else texts)
    found = {text for text in found if not re.fullmatch(r"\{\w+\}:?", text)}  # somebody's words alone
    for path in source.rglob("*.py"):
        found.update(_phrases(path))
    return found


def _phrases(path: Path) -> Iterator[str]:
    code = path.read_text(encoding="utf-8")
    if "phrase(" not in code:
        return
    for node in ast.walk(ast.parse(code)):
        if not isinstance(node, ast.Call) or getattr(node.func, "id", None) != "phrase":
            continue
        template = node.args[0]
        if not isinstance(template, ast.Constant) or not isinstance(template.value, str):
            raise ValueError(f"{path}:{node.lineno}: give phrase() a plain string, and its values by name.")
        if {name for name, _ in _placeholders(template.value)} != {keyword.arg for keyword in node.keywords}:
            raise ValueError(f"{path}:{node.lineno}: the values of phrase() are not its placeholders.")
        yield template.value


def _placeholders(text: str) -> set[tuple[str, str | None]]:
    return {(name, form) for _, name, form, _ in Formatter().parse(text) if name is not None}


def _read(path: Path) -> Catalog:
    with path.open("rb") as file:
        return read_po(file, abort_invalid=True)


def problems(path: Path, wanted: set[str]) -> list[str]:
    """Return a line for each message whose translation is missing, fuzzy, stale, or has other placeholders."""
    entries = {str(entry.id): entry for entry in _read(path) if entry.id}
    found = [f"stale: {text!r}" for text in sorted(entries.keys() - wanted)]
    for text in sorted(wanted):
        entry = entries.get(text)
        if not entry or not entry.string:
            found.append(f"missing: {text!r}")
        elif entry.fuzzy:
            found.append(f"fuzzy: {text!r}")
        elif _placeholders(str(entry.string)) != _placeholders(text):
            found.append(f"other placeholders: {text!r}")
    return found


def update(path: Path, wanted: set[str]) -> None:
    """Rewrite a catalogue with exactly the wanted messages. It has no dates or line numbers, so that edits merge."""
    old = _read(path)
    new = Catalog(locale=path.stem)
    for text in sorted(wanted):
        before = old.get(text)
        entry = new.add(text, before.string if before else "")
        entry.flags = {"fuzzy"} if before and before.fuzzy else set()
    with path.open("wb") as file:
        file.write(HEADER.format(language=path.stem).encode())
        write_po(file, new, width=0, omit_header=True)


def main() -> int:
    wanted = messages()
    left = []
    for path in CATALOGUES:
        update(path, wanted)
        left += [f"{path.name}: {problem}" for problem in problems(path, wanted)]
    print("\n".join(left) or f"All {len(wanted)} messages are translated.")
    return 1 if left else 0


if __name__ == "__main__":
    sys.exit(main())
