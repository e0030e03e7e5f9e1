"""Every refusal a user can meet. Each surface shows `code` and the message, and nothing else."""

from collections.abc import Iterable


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


class Forbidden(CrewboardError):
    code = "forbidden"


class TimedOut(CrewboardError):
    code = "timed_out"


class StorageError(CrewboardError):
    """The database or the home cannot be used: damaged, full, locked, unreachable or too new."""

    code = "storage"


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """Return ' Did you mean "x"?' for the nearest known word, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(wrong.lower(), list(known), n=1)
    return f' Did you mean "{close[0]}"?' if close else ""
