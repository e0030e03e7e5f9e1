"""What `kanban doctor` reports."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from crewboard.domain.errors import CrewboardError
from crewboard.domain.text import one_line


@dataclass
class Finding:
    level: Literal["ok", "note", "problem"]
    subject: str
    message: str
    fix: str | None = None  # None where the message itself names the next step

    def __str__(self) -> str:
        text = f"{self.level:8} {self.subject}: {one_line(self.message, 1000)}"
        if self.fix:
            text += f"\n{'':8} Fix: {self.fix}"
        return text


Findings = Iterator[Finding]


@dataclass
class Checkup:
    ok: bool
    findings: list[Finding]

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))


def guarded(subject: str, check: Findings, fix: str | None = None) -> Findings:
    """Yield a check's findings. An error becomes one more, so that one broken thing hides no other."""
    try:
        yield from check
    except (CrewboardError, OSError) as error:
        yield Finding("problem", subject, str(error), fix)
