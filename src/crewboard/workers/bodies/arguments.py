"""What every kind of body is given."""

import os
from dataclasses import dataclass
from pathlib import Path

from crewboard.access.session import Session
from crewboard.domain.records import Run, Task
from crewboard.profiles.profile import Profile
from crewboard.workers.logs import RunLog
from crewboard.workspaces import temporary
from crewboard.workspaces.git.commands import SIGNING_VARIABLES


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
        withheld = set(SIGNING_VARIABLES).difference(self.profile.env)  # only its supervisor signs
        passed = {name: value for name, value in os.environ.items() if name not in withheld}
        return {**passed, "TMPDIR": str(folder)}
