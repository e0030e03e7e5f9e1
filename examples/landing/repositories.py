"""The example's copies of the library: a bare remote, your clone of it, and a colleague's."""

import subprocess


def git(*arguments):
    return subprocess.check_output(["git", *arguments], text=True).strip()


class Repositories:
    def __init__(self, folder, source):
        self.folder = folder
        self.remote = folder / "remote.git"
        self.own = folder / "yours"
        git("clone", "-q", "--bare", "--single-branch", "--", source, self.remote)
        git("-C", self.remote, "remote", "remove", "origin")  # nothing can reach the source from here on
        git("-C", self.remote, "branch", "-M", "main")
        git("-C", self.remote, "config", "core.logAllRefUpdates", "true")
        git("clone", "-q", self.remote, self.own)
        self.start = self.main()

    def main(self):
        return git("-C", self.remote, "rev-parse", "main")

    def push_after_first_landing(self, pushed, over):
        """As a colleague, push a commit once `main` has moved. Return it, or None if the run is over first."""
        while self.main() == self.start:
            if over.wait(0.1):
                return None
        clone = self.folder / "colleague"
        colleague = ["-C", clone, "-c", "user.name=Colleague", "-c", "user.email=colleague@example.org"]
        git("clone", "-q", self.remote, clone)
        (clone / "RELEASING.txt").write_text("Run the tests, then tag the commit.\n")
        git(*colleague, "add", ".")
        git(*colleague, "commit", "-qm", "Say how to release")
        while subprocess.call(["git", *colleague, "push", "-q"]) and not over.wait(0.1):
            git(*colleague, "pull", "-q", "--rebase")
        pushed.set()
        return git(*colleague, "rev-parse", "HEAD")
