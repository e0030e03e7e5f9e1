"""Everything that the agent is given for one run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from crewboard.domain.records import Task
from crewboard.ops.session import Session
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
