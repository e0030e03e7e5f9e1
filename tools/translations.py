"""Keep the gettext catalogues in step with the source: `python -m tools.translations`.

It adds an empty entry for each new message, drops those that are gone, sorts, and names what is left to translate.
"""

import ast
import json
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from string import Formatter

from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po
from jinja2 import Environment, nodes

import crewboard
from crewboard.calls import manual
from crewboard.calls.verb import Section
from crewboard.domain.kinds import EventKind
from crewboard.domain.reason_sentences import ENGLISH
from crewboard.domain.records import Delivery
from crewboard.domain.states import Ending, Move, Outcome, Status
from crewboard.domain.translations import FOLDER, read_catalogue
from crewboard.profiles.profile import Profile
from crewboard.rendering import events
from crewboard.settings.config import LANGUAGES, Settings
from crewboard.settings.config_files import documented
from crewboard.web import words

SOURCE = Path(crewboard.__file__).parent
CATALOGUES = [FOLDER / f"{language}.po" for language in LANGUAGES if language != "en"]
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_IN_SCRIPT = re.compile(rf"\b_\(\s*({_STRING})|\b_n\(\s*({_STRING}),\s*({_STRING})")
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
    found.update(one.metadata["about"] for shape in (Settings, Profile) for one in documented(shape).values())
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


def dashboard_catalogues(web: Path = SOURCE / "web") -> dict[Path, set[str]]:
    """Return the catalogue of each template and script that has words, with the messages that it needs."""
    found = {}
    for folder, pattern, extract in (("templates", "*.html", _in_template), ("static", "*.js", _in_script)):
        for path in sorted((web / folder).rglob(pattern)):
            if wanted := set(extract(path)):
                name = f"{path.relative_to(web / folder)}.po"
                found.update({web / "locale" / language.stem / name: wanted for language in CATALOGUES})
    return found


def _in_template(path: Path) -> Iterator[str]:
    for call in Environment(autoescape=True).parse(path.read_text(encoding="utf-8")).find_all(nodes.Call):
        mark = getattr(call.node, "name", None)
        if mark not in words.MARKS:
            continue
        for text in call.args[: 2 if mark == "_n" else 1]:
            if not isinstance(text, nodes.Const):
                raise ValueError(f"{path}:{call.lineno}: give {mark}() a plain string, and its values by name.")
            yield text.value


def _in_script(path: Path) -> Iterator[str]:
    for texts in _IN_SCRIPT.findall(path.read_text(encoding="utf-8")):
        yield from (json.loads(text) for text in texts if text)


def _placeholders(text: str) -> set[tuple[str, str | None]]:
    return {(name, form) for _, name, form, _ in Formatter().parse(text) if name is not None}


def _read(path: Path) -> Catalog:
    if not path.exists():
        return Catalog()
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


def update(path: Path, wanted: set[str], language: str = "zh", known: Mapping[str, str] = {}) -> None:
    """Rewrite a catalogue with exactly the wanted messages. It has no dates or line numbers, so that edits merge.

    A new message starts with its translation in `known`, if it has one.
    """
    old = _read(path)
    new = Catalog(locale=language)
    for text in sorted(wanted):
        before = old.get(text)
        entry = new.add(text, (before and before.string) or known.get(text, ""))
        entry.flags = {"fuzzy"} if before and before.fuzzy else set()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(HEADER.format(language=language).encode())
        write_po(file, new, width=0, omit_header=True)


def _update_dashboard(language: str, catalogues: Mapping[Path, set[str]]) -> None:
    """Rewrite the dashboard's catalogues. Text that moves to another file takes its translation along."""
    folder = words.FOLDER / language
    present = sorted(folder.rglob("*.po"))
    known = {text: said for path in present for text, said in read_catalogue(path).items()}
    for path in set(present) - catalogues.keys():
        path.unlink()
    for path, wanted in catalogues.items():
        if path.is_relative_to(folder):
            update(path, wanted, language, known)


def main() -> int:
    own = messages()
    dashboard = dashboard_catalogues()
    for path in CATALOGUES:
        update(path, own, path.stem)
        _update_dashboard(path.stem, dashboard)
    every = dict.fromkeys(CATALOGUES, own) | dashboard
    left = [f"{path.relative_to(SOURCE)}: {one}" for path, wanted in every.items() for one in problems(path, wanted)]
    print("\n".join(left) or f"All {sum(map(len, every.values()))} messages are translated.")
    return 1 if left else 0


if __name__ == "__main__":
    sys.exit(main())
