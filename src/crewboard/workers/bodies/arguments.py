"""What every kind of body is given."""

import os
from dataclasses import dataclass
from pathlib import Path

from crewboard.access.session import Session
from crewboard.domain.records import Run, Task
from crewboard.profiles.profile import Profile
from crewboard.workers.logs import RunLog
from crewboard.workspaces import temporary


@dataclass
class BodyArguments:
    session: Session
    task: Task
    run: Run
    profile: Profile
    workspace: Path
    context: str
    log: RunLog

    def environment(self) -> dict[str, str]:
        """Return the variables for a program of the user's, and make the temporary folder that they name."""
        folder = temporary.make(self.session.home, self.session.board, self.run.id)
        return {**os.environ, "TMPDIR": str(folder)}
