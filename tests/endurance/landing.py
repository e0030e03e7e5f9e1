"""The chaos run's project, which lands its cards on a remote that a colleague pushes to as well."""

import subprocess

from crewboard.workspaces import package_caches
from tests.support.git import git

NAME = "landed"
SEATS = "seats"
# The check is confined, so it keeps its record in the checkout, in a file that git ignores.
CHECK = f'test -z "$(cat {SEATS}/* | sort | uniq -d)" && git rev-parse HEAD >> checked.local'
SLOW_HOOK = "#!/bin/sh\nsleep 0.1\n"  # so that faults hit a push both before and after the base moves


class Project:
    def __init__(self, board, folder):
        self._board = board
        self.remote = folder / "remote.git"
        self._colleague = folder / "colleague"
        self.outside = []  # the colleague's commits
        own = folder / NAME
        (own / SEATS).mkdir(parents=True)
        (own / SEATS / "first").write_text("0\n")
        (own / ".gitignore").write_text("*.local\n")
        git(own, "init", "-qb", "main")
        git(own, "add", ".")
        git(own, "commit", "-qm", "Start")
        self.start = git(own, "rev-parse", "main")
        git(folder, "clone", "-q", "--bare", own, self.remote)
        git(self.remote, "config", "core.logAllRefUpdates", "true")
        for name in ("pre-receive", "post-receive"):
            (self.remote / "hooks" / name).write_text(SLOW_HOOK)
            (self.remote / "hooks" / name).chmod(0o755)
        git(folder, "clone", "-q", self.remote, self._colleague)
        git(own, "remote", "add", "origin", self.remote)
        git(own, "fetch", "-q")
        board.projects_add(str(own), name=NAME, setup="", check=CHECK, land="merge", push=True)

    def push_from_outside(self):
        """False if a lander's push came first."""
        git(self._colleague, "fetch", "-q")
        git(self._colleague, "reset", "-q", "--hard", "origin/main")
        git(self._colleague, "commit", "-q", "--allow-empty", "-m", "By a colleague")
        if subprocess.call(["git", "-C", self._colleague, "push", "-q"], stderr=subprocess.DEVNULL):
            return False
        self.outside.append(git(self._colleague, "rev-parse", "HEAD"))
        return True

    def checked(self):
        """The commits on which a lander's check has passed."""
        record = package_caches.for_landing(self._board.home, self._board.board, NAME, None) / "checkout/checked.local"
        return record.read_text().split() if record.exists() else []
