"""Everything that the agent is given for one run."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar, cast

from crewboard.access.session import Session
from crewboard.domain.records import Task
from crewboard.domain.text import clip
from crewboard.profiles.models import ModelChoice
from crewboard.profiles.profile import Profile

T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    session: Session  # acts as the run
    task: Task
    profile: Profile
    model: ModelChoice
    api_key: str | None = field(repr=False)
    workspace: Path
    readable: tuple[Path, ...]  # folders and files outside the workspace that it may read
    context: str  # the first user message
    log: Callable[[str], None]  # takes one entry of the transcript, with no newline at its end
    exits: AsyncExitStack = field(default_factory=AsyncExitStack)  # what toolsets open here is closed as the run ends
    log_piece: Callable[[str], None] | None = None  # adds masked text to an entry, which the next `log` ends
    refused_hosts: list[str] = field(default_factory=list)  # to ask a person about, when the step's calls are over
    _states: dict[type, object] = field(default_factory=dict, repr=False)

    def storable(self, text: str) -> str:
        """Return the text, cut to what a card can hold."""
        return clip(text, self.session.settings.text_bytes // 5)  # a character takes up to four bytes

    def state(self, kind: type[T]) -> T:
        """Return the run's one instance of `kind`, made on first use. A toolset keeps there what outlasts a call."""
        if kind not in self._states:
            self._states[kind] = kind()
        return cast(T, self._states[kind])
