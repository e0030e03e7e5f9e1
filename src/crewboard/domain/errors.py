"""Every refusal a user can meet, and the phrases that word one. A surface shows only `code` and the message."""

from collections.abc import Iterable, Mapping


class CrewboardError(Exception):
    """The root of all errors that are meant to be read by a person or a model."""

    code = "failed"


class Invalid(CrewboardError):
    """The input makes no sense, whatever the state of the board."""

    code = "invalid"


class TooLarge(Invalid):
    code = "too_large"


class NotFound(CrewboardError):
    code = "not_found"


class Conflict(CrewboardError):
    """The board's present state does not allow it."""

    code = "conflict"


class RunOver(Conflict):
    """A worker wrote after its run had ended."""

    code = "run_over"


class NeedsPerson(Conflict):
    """A command did its part, and the work now waits for a person."""


class Forbidden(CrewboardError):
    code = "forbidden"


class TimedOut(CrewboardError):
    code = "timed_out"


class StorageError(CrewboardError):
    """The database or the home cannot be used: damaged, full, locked, unreachable or too new."""

    code = "storage"


class Phrase(str):
    """The board's own words in English, with what a surface needs to translate them: see `translations.py`.

    Any change to it, such as an f-string around it, gives plain English.
    """

    template: str
    values: Mapping[str, object]

    @classmethod
    def of(cls, template: str, values: Mapping[str, object]) -> "Phrase":
        """Fill a template that is not written at the call. `tools/translations.py` must be told where it is."""
        made = cls(template.format_map(values))
        made.template = template
        made.values = values
        return made


def phrase(template: str, /, **values: object) -> Phrase:
    """Mark a whole sentence for translation, and fill its named placeholders."""
    return Phrase.of(template, values)


def joined(separator: str, parts: Iterable[object]) -> Phrase:
    """Join the parts that are not empty, so that each can still be translated."""
    values = {f"part{number}": part for number, part in enumerate(parts) if part}
    return Phrase.of(separator.join(f"{{{name}}}" for name in values), values)


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """Return ' Did you mean "x"?' for the nearest known word, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(wrong.lower(), list(known), n=1)
    return phrase(' Did you mean "{word}"?', word=close[0]) if close else ""
