"""A project on a forge, whose worker is a shell script."""

import os
import subprocess
from unittest import mock

from crewboard.access.actor import Actor
from crewboard.board import forge_polls
from crewboard.landing.__main__ import work
from crewboard.landing.lease import Holder
from crewboard.runs.sessions import BoardSession
from tests.support.cli import until
from tests.support.git import git


class Shop:
    def __init__(self, board, forge, folder):
        self.board = board
        self.forge = forge
        self.script = folder / "worker.sh"
        self.repo = folder / "shop"
        self.repo.mkdir()
        git(self.repo, "init", "-qb", "main")
        self.push("main", "cart.txt", "start\n", fetch=False)
        until(lambda: not forge.is_empty(), "the forge to take the first push in")
        git(self.repo, "remote", "add", "origin", forge.url)
        board.config_set(forge.variable, forge.token)
        board.profiles_create("coder", command=f"sh -e {self.script}")
        board.projects_add(
            str(self.repo), setup="", check="test -s cart.txt", land="pr", forge=forge.kind, label="crew"
        )

    def push(self, branch, name, text, *, fetch=True):
        """Commit to the forge's branch, as a colleague would."""
        if fetch:
            git(self.repo, "checkout", "-q", "--detach", self.tip(branch))
        (self.repo / name).write_text(text)
        git(self.repo, "add", name)
        git(self.repo, "commit", "-qm", "By a person")
        git(self.repo, "push", "-q", self.forge.push_url, f"HEAD:refs/heads/{branch}")

    def tip(self, branch):
        git(self.repo, "fetch", "-q", self.forge.push_url, branch)
        return git(self.repo, "rev-parse", "FETCH_HEAD")

    def file(self, branch, name):
        return git(self.repo, "show", f"{self.tip(branch)}:{name}")

    def poll(self):
        """Do what a lander does, in this process."""
        with BoardSession(actor=Actor.board("lander")) as session, mock.patch.dict(os.environ):
            with session.write() as tx:
                forge_polls.look_again(tx)
                tx.rows("DELETE FROM merge_queues")  # or this process would be ended as the last lander
            holder = Holder(session, "shop")
            with holder.holding():
                work(holder)

    def labelled(self, title="The cart rounds wrongly", body="Fix it.", by="wanda"):
        number = self.forge.open_issue(title, body, by)
        self.forge.label(number)
        return number

    def cards(self):
        return self.board.list(project="shop")

    def now(self, card):
        return self.board.show(card.id).task

    def said(self, card):
        return [comment.body for comment in self.board.show(card.id).comments]

    def work(self, card, script="echo fixed >> cart.txt", summary="Fixed."):
        """Do a card's work by hand."""
        self.board.claim(card.id)
        subprocess.run(["sh", "-ec", script], cwd=self.now(card).workspace_path, check=True)
        self.board.complete([card.id], summary=summary)

    def finished(self, title="Fix the cart", **work):
        card = self.board.create(title, assignee="coder", project="shop")
        self.work(card, **work)
        return card
