"""The agent with no gateway, which would spend a second on warming up."""

import asyncio
from pathlib import Path

from crewboard import Board
from crewboard.agent.job import Job
from crewboard.agent.loop import work
from crewboard.domain.records import Verdict
from crewboard.domain.states import Outcome
from crewboard.profiles import profile
from crewboard.profiles.models import ModelChoice
from crewboard.runs import finalize, reporting
from crewboard.services import task_sources
from tests.support.model import call, steps


class Agent:
    """Runs the agent in this process, on a real board, as its supervisor would."""

    def __init__(self, board, model):
        self.board, self.model, self.log = board, model, []
        self.choice, self.key = ModelChoice("compatible", "scripted", model.url), None

    def card(self, title="a card", **options):
        return self.board.create(title, assignee="writer", **options).id

    def run(self, *replies, card=None):
        """The replies are given in turn. With none, the model's present script answers."""
        if replies:
            self.model.script = steps(*replies)
        task = self.board.claim(card or self.card())
        with Board(run_id=task.current_run_id, private={"KEY": self.key} if self.key else {}) as session:
            with session.write() as tx:
                tx.rows("UPDATE runs SET hears_news = 1 WHERE id = ?", session.run_id)
                readable = tuple(task_sources.readable(session, tx, task))
            context = reporting.hand_off(session, task)
            role, workspace = profile.load(session.home, "writer"), Path(task.workspace_path)
            job = Job(session, task, role, self.choice, self.key, workspace, readable, context, self.log.append)
            finalize.finish(session, session.run_id, asyncio.run(work(job)) or Verdict(Outcome.CRASHED))
        return self.board.show(task.id)

    def results(self, reply, card=None):
        """What the calls of one reply return to the model."""
        self.run(reply, call("kanban_complete", summary="ok"), card=card)
        return self.model.requests[-1].results
