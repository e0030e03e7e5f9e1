"""What a job is, and what its grader is given."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Card:
    """A card that the crew created."""

    id: str
    role: str
    parents: Sequence[str] = ()
    title: str = ""
    completions: int = 0  # how many of its runs completed


@dataclass(frozen=True)
class Outcome:
    """What the crew left behind."""

    answer: str | None = None  # the result; None if the job's card is not done
    question: str | None = None  # what an agent stopped to ask
    cards: Sequence[Card] = ()
    delivered: dict[str, bytes] = field(default_factory=dict)  # the artifacts, by name
    folder: dict[str, bytes] = field(default_factory=dict)  # the job's folder afterwards, by relative path
    fetched: Sequence[str] = ()  # the paths that the site was asked for

    @property
    def text(self) -> str:
        """The answer and the text files that came with it. A job that is not done fails here."""
        require(self.answer is not None, "the card is not done")
        documents = [data for name, data in self.delivered.items() if name.endswith((".md", ".txt"))]
        return "\n".join([self.answer or "", *(data.decode(errors="replace") for data in documents)])


@dataclass(frozen=True)
class Job:
    """One piece of work, its grader, and outcomes that show the grader to be sound."""

    goal: str
    grade: Callable[[Outcome], None]  # raises `Failed`
    right: Outcome
    wrong: dict[str, Outcome]  # by words of the reason that the grader must give
    role: str = "orchestrator"
    files: dict[str, str] = field(default_factory=dict)  # the folder that the role works in
    pages: dict[str, tuple[str, str]] = field(default_factory=dict)  # path: (title, text)
    change: str = ""  # a comment that the person leaves on the goal when the site is first visited


class Failed(Exception):
    """The crew did not do the job. The message says how."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failed(otherwise)


def require_facts(text: str, *facts: str) -> None:
    """Fail unless the text has each fact, in any case, and not as part of a longer number."""
    for fact in facts:
        start = r"(?<!\d)" if fact[0].isdigit() else ""
        end = r"(?!\d)" if fact[-1].isdigit() else ""
        found = re.search(start + re.escape(fact) + end, text, re.IGNORECASE)
        require(found, f"{fact} is missing")
