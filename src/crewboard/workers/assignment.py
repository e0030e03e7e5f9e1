"""What every kind of body is given."""

from dataclasses import dataclass
from pathlib import Path

from crewboard.domain.records import Run, Task
from crewboard.ops.session import Session
from crewboard.profiles.profile import Profile
from crewboard.workers.logs import RunLog


@dataclass
class Assignment:
    session: Session
    task: Task
    run: Run
    profile: Profile
    workspace: Path
    context: str
    log: RunLog
