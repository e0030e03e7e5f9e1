"""What `kanban doctor` reports."""

from dataclasses import dataclass
from typing import Literal

from crewboard.domain.text import one_line


@dataclass
class Finding:
    level: Literal["ok", "note", "problem"]
    subject: str
    message: str
    fix: str | None = None  # None where the message itself names the next step

    def __str__(self) -> str:
        said = f"{self.level:8} {self.subject}: {one_line(self.message, 1000)}"
        return said + (f"\n{'':8} Fix: {self.fix}" if self.fix else "")


@dataclass
class Checkup:
    ok: bool
    findings: list[Finding]

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))
