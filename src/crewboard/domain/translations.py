"""The board's own words in a person's language, from the gettext catalogues in `locale/`.

A surface calls this last. A catalogue is read when its language is first wanted.
"""

from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import cache, partial
from pathlib import Path
from typing import Any

from crewboard.domain.reason_sentences import ENGLISH
from crewboard.domain.reasons import Reason, Texts
from crewboard.domain.states import Ending, Status
from crewboard.domain.text import Phrase

FOLDER = Path(__file__).with_name("locale")
_STATES = frozenset({*Status, *Ending})


def translated(said: object, language: str) -> str:
    """Return a phrase, reason, status or refusal in `language`. Anything else is somebody's own text, and stays so."""
    if language == "en":
        return str(said)
    if isinstance(said, Exception) and said.args and isinstance(said.args[0], Phrase | Reason):
        said = said.args[0]
    if not isinstance(said, str | Reason):
        said = str(said)  # which may be a phrase
    if isinstance(said, Phrase):
        values = {name: _value(value, language) for name, value in said.values.items()}
        return look_up(said.template, language).format(**values)
    if isinstance(said, Reason):
        return said.with_values(lambda value: _with_states(value, language)).worded(_reason_texts(language))
    if isinstance(said, StrEnum):
        return look_up(said, language)
    return str(said)


def into(language: str) -> Callable[[object], str]:
    """Return `translated` for one language."""
    return partial(translated, language=language)


def look_up(english: str, language: str) -> str:
    """Return the translation of a fixed text that was stored in English. Never give it a person's or a model's."""
    return str(english) if language == "en" else _catalogue(language).get(english, str(english))


def _value(value: object, language: str) -> object:
    return value if isinstance(value, int | float) else translated(value, language)


def _with_states(value: Any, language: str) -> Any:
    """Translate the statuses in a reason's list of (name, status) pairs."""
    if not isinstance(value, list | tuple) or not value or isinstance(value[0], str):
        return value
    return [(name, look_up(state, language) if state in _STATES else state) for name, state in value]


@cache
def _reason_texts(language: str) -> Texts:
    return {
        code: look_up(text, language)
        if isinstance(text, str)
        else (look_up(text[0], language), look_up(text[1], language))
        for code, text in ENGLISH.items()
    }


@cache
def _catalogue(language: str) -> Mapping[str, str]:
    return read_catalogue(FOLDER / f"{language}.po")


@cache
def read_catalogue(path: Path) -> Mapping[str, str]:
    """Return the finished translations in a catalogue. English has none."""
    if not path.exists():
        return {}
    from babel.messages.pofile import read_po

    with path.open("rb") as file:
        entries = read_po(file)
    return {str(entry.id): str(entry.string) for entry in entries if entry.id and entry.string and not entry.fuzzy}
