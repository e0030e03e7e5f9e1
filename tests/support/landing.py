"""A project that lands its work, and cards whose worker is a shell script."""

import subprocess
from pathlib import Path

from crewboard.dispatch import landers
from crewboard.landing import __main__ as lander
from tests.support.git import git

# Fails if a file says "bad", or if one that `needs` names is missing.
CHECK = "! grep -qs bad *.txt && for name in $(cat needs 2>/dev/null); do test -e $name || exit 1; done"
WORKER = 'exec sh -e "$0/$KANBAN_TASK"'


class Crew:
    def __init__(self, board, folder, *, check=CHECK, push=False, **options):
        self.board = board
        self.scripts = folder / "scripts"
        self.scripts.mkdir()
        self.repo = folder / "my 项目"
        self.repo.mkdir()
        git(self.repo, "init", "-qb", "main")
        self.commit(self.repo, {"shared.txt": "start\n", "old.txt": "old\n"})
        if push:
            self.remote = folder / "remote.git"
            self.colleague = folder / "colleague"
            git(folder, "clone", "-q", "--bare", self.repo, self.remote)
            git(self.remote, "config", "core.logAllRefUpdates", "true")
            git(folder, "clone", "-q", self.remote, self.colleague)
            git(self.repo, "remote", "add", "origin", self.remote)
            git(self.repo, "fetch", "-q")
        board.profiles_create("coder", command=f"sh -c '{WORKER}' {self.scripts}")
        board.projects_add(str(self.repo), name="app", setup="", check=check, push=push, **{"land": "merge", **options})

    @staticmethod
    def commit(repo, files):
        for name, text in files.items():
            Path(repo, name).write_text(text)
        git(repo, "add", *files)
        git(repo, "commit", "-qm", "By a person")

    def card(self, script, **options):
        card = self.board.create(script[:60], project="app", **{"assignee": "coder", **options})
        self.script(card, script)
        return card

    def script(self, card, script):
        (self.scripts / card.id).write_text(script)

    def queued(self, script, **options):
        """A card whose work was done by hand, and that waits to land."""
        card = self.card(script, **options)
        self.board.claim(card.id)
        subprocess.run(["sh", "-ec", script], cwd=self.now(card).workspace_path, check=True)
        self.board.complete([card.id], summary="Written.")
        return card

    def land(self):
        """Do a lander's work in this process, which spares starting a dispatcher and a lander. No worker runs."""
        landers.look_again(self.board)
        lander.main(str(self.board.home.path), self.board.board, "app")

    def now(self, card):
        return self.board.show(card.id).task

    def events(self, card):
        return [event.kind for event in self.board.show(card.id).events]

    def on_main(self, name, repo=None):
        return git(repo or self.repo, "show", f"main:{name}")

    def files(self, repo=None):
        return set(git(repo or self.repo, "ls-tree", "--name-only", "main").split())
