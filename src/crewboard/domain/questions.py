"""The choices that a worker offers with its question, and the words that pick one.

They are only answers. Unlike those in `choices.py`, none of them spends, approves or permits.
"""

from collections.abc import Sequence
from typing import NamedTuple

from crewboard.domain import clock
from crewboard.domain.errors import Invalid, TooLarge
from crewboard.domain.exact_words import bare
from crewboard.domain.records import Question
from crewboard.domain.text import one_line

MOST_CHOICES = 8
CHOICE_CHARS = 100
SHORTEST_TIMEOUT = 1
LONGEST_TIMEOUT = 30 * 86400


class Listed(NamedTuple):
    """A choice as it is put to a person."""

    words: str
    mark: str  # what stands before it in a list
    handle: str  # picks it, and is safe in a button's data and in a shell


def listed(choices: Sequence[str]) -> list[Listed]:
    """Return the choices with their marks and handles."""
    is_numbered = _is_numbered(choices)
    return [
        Listed(words, f"{number}." if is_numbered else "•", f"choice {number}")
        for number, words in enumerate(choices, 1)
    ]


def _is_numbered(choices: Sequence[str]) -> bool:
    """Return whether a bare number picks one. Among "2", "4" and "8", the answer "3" must not mean "8"."""
    return not any(bare(words).isdecimal() for words in choices)


def picked(choices: Sequence[str], words: str) -> str | None:
    """Return the choice that the words name: by its handle, its exact words or its number."""
    names = {bare(one): one for one in choices}
    for one in listed(choices):
        names[one.handle] = one.words
        if _is_numbered(choices):
            names[bare(one.mark)] = one.words
    return names.get(bare(words))


def checked(choices: Sequence[str], default: str | None, timeout: str | float | None) -> Question:
    """Return the question that a worker gave, or refuse it."""
    choices = [" ".join(words.split()) for words in choices]
    _check_choices(choices)
    if not default and not timeout:
        return Question(choices)
    if not default or timeout in (None, ""):
        raise Invalid("A default and a timeout go together. Give both, or neither.")
    meant = next((words for words in choices if bare(words) == bare(default)), None)
    if not meant:
        raise Invalid(f'The default "{one_line(default, 60)}" is not one of the choices: {", ".join(choices)}.')
    seconds = clock.seconds(timeout or 0)
    if not SHORTEST_TIMEOUT <= seconds <= LONGEST_TIMEOUT:
        raise Invalid(f"The timeout must be from {clock.span(SHORTEST_TIMEOUT)} to {clock.span(LONGEST_TIMEOUT)}.")
    return Question(choices, meant, seconds)


def _check_choices(choices: list[str]) -> None:
    if len(choices) < 2:
        raise Invalid("Give at least two choices. A default must be one of them.")
    if len(choices) > MOST_CHOICES:
        raise TooLarge(f"There are {len(choices):,} choices; the limit is {MOST_CHOICES}.")
    for words in choices:
        if len(words) > CHOICE_CHARS:
            raise TooLarge(f"A choice is over the limit of {CHOICE_CHARS} characters. Explain it in the question.")
        if not bare(words):
            raise Invalid("A choice is empty.")
    for words in choices:
        if picked(choices, words) != words:
            raise Invalid(f'The choice "{words}" cannot be told from another. Word it differently.')
