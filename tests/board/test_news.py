"""No card is done with a person's earlier comment neither seen nor marked unseen."""

import random
from contextlib import ExitStack, suppress

import pytest

from crewboard import Board, CrewboardError, Outcome
from crewboard.board import claims, comments, run_ending, tasks
from crewboard.domain.records import Verdict
from crewboard.runs import reporting, telling
from tests.support.kernel import card, on_sqlite


class Play:
    """People and workers who act in a random order. It keeps its own record of the text that workers were given."""

    def __init__(self, board, seed, exits):
        self.board = board
        self.exits = exits
        self.random = random.Random(seed)
        self.ids = []
        self.workers = {}
        self.told = {}
        self.commands = set()
        self.ended_by_a_person = set()
        self.said = 0

    def cards(self, *statuses):
        with self.board.read() as tx:
            found = tasks.several(tx, self.ids)
        return [task for task in found if not statuses or task.status in statuses]

    def pick(self, *statuses):
        return self.random.choice(self.cards(*statuses))

    def create(self):
        reviewer = self.random.choice([None, None, "human"])
        self.ids.append(card(self.board, reviewer=reviewer).id)

    def comment(self):
        self.said += 1
        self.board.comment(self.pick("todo", "ready", "running", "review").id, f"<word {self.said}>")

    def start(self):
        task = self.pick("ready")
        if not self.told.get(task.id) and self.random.random() < 0.2:
            self.commands.add(task.id)
        process = claims.Worker("elsewhere", 2**30, 0, hears_news=task.id not in self.commands)
        with self.board.write() as tx:
            run = claims.claim(tx, task, "/nowhere", 600, process)
        self.workers[task.id] = self.exits.enter_context(Board(run_id=run.id))
        self.tell(task, reporting.hand_off(self.workers[task.id], task))

    def tell(self, task, text):
        self.told[task.id] = self.told.get(task.id, "") + (text or "")

    def request(self):
        task = self.pick("running")
        if task.id not in self.commands:
            self.tell(task, telling.take(self.workers[task.id]))

    def plan(self):
        self.ids.append(card(self.workers[self.pick("running").id]).id)

    def verdict(self):
        self.workers[self.pick("running").id].complete(summary="done")

    def finish(self):
        outcome = self.random.choice([Outcome.COMPLETED, Outcome.COMPLETED, Outcome.CRASHED])
        run_id = self.pick("running").current_run_id
        with self.board.write() as tx:
            run_ending.finish(tx, run_id, Verdict(outcome))

    def complete_by_hand(self):
        task = self.pick("ready", "running", "review")
        self.board.complete(task.id)
        self.ended_by_a_person.add(task.id)

    def step(self):
        moves = [self.comment, self.start, self.finish] * 3
        moves += [self.create, self.request, self.plan, self.verdict, self.verdict, self.complete_by_hand]
        with suppress(CrewboardError, IndexError):  # refused, or no card is in that state
            self.random.choice(moves)()

    def check(self):
        """Return how each comment on a card that is done was marked."""
        marks = []
        for task in self.cards("done"):
            with self.board.read() as tx:
                said = comments.of(tx, task.id)
            for comment in said:
                was_given = any(comment.body in text for text in self.told.values())
                assert comment.delivery == ("seen" if was_given else "unseen")
                if task.id not in self.commands | self.ended_by_a_person:
                    assert comment.body in self.told[task.id]
                marks.append(comment.delivery)
        return marks


def test_no_card_is_done_with_a_comment_neither_seen_nor_marked_unseen(board, monkeypatch):
    monkeypatch.setattr(Board, "finish_stopped", lambda *_: None)  # a stopped run lingers, as on another host
    marks = set()
    for seed in range(3 if board.in_fleet else 15):
        with ExitStack() as exits:
            play = Play(board, seed, exits)
            play.create()
            for _ in range(100):
                play.step()
                marks.update(play.check())
    assert marks == {"seen", "unseen"}


@on_sqlite
@pytest.mark.parametrize("ending", ["complete", "cancel", "skip"])
def test_person_who_ends_a_card_leaves_its_comments_marked_unseen(board, ending):
    task = card(board)
    assert board.comment(task.id, "before").delivery == "pending"
    getattr(board, ending)(task.id)
    board.comment(task.id, "after")
    assert [comment.delivery for comment in board.show(task.id).comments] == ["unseen", "unseen"]


def test_news_does_not_cross_tenants(board, start):
    goal = card(board, "goal")
    steps = [card(board, "step", tenant=tenant) for tenant in (None, "acme")]
    with board.write() as tx:  # as a workflow with no tenant gives each step its own
        for step in steps:
            tasks.update(tx, step, part_of=goal.id, root_id=goal.id)
    workers = [start(step) for step in steps]
    board.comment(goal.id, "For our own eyes")
    assert ["own eyes" in board.context(step.id) for step in steps] == [True, False]
    assert ["own eyes" in (telling.take(worker) or "") for worker in workers] == [True, False]
