"""Everything that the agent is given for one run."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crewboard.access.session import Session
from crewboard.domain.records import Task
from crewboard.profiles.models import ModelChoice
from crewboard.profiles.profile import Profile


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
    state: dict[str, Any] = field(default_factory=dict)  # what each toolset keeps between calls, under its name
