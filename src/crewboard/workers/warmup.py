"""One card's way through a throw-away board, so that forked workers inherit its imports, patterns and caches."""

import codecs
from contextlib import suppress
from tempfile import TemporaryDirectory

from crewboard.access.actor import Actor, Surface
from crewboard.calls.parser import parse
from crewboard.domain import encodings
from crewboard.domain.errors import CrewboardError
from crewboard.domain.spend import Spend
from crewboard.profiles import models, routes
from crewboard.profiles.profile import Profile
from crewboard.runs import handoff_prompt, reporting
from crewboard.runs.sessions import BoardSession
from crewboard.verbs import create_and_edit, profiles, runs, verdicts


def work_one_task(*, as_agent: bool) -> None:
    """Take one task through a temporary board, closed before any fork. If that fails, workers only start slower."""
    codecs.lookup("utf-8-sig")  # these two load the codecs that a program's output is tried in
    encodings.marked(b"")
    with (
        suppress(CrewboardError, OSError, reporting.Stop),
        TemporaryDirectory(prefix="kanban-") as home,
        BoardSession(home=home, actor=Actor.person(Surface.PYTHON)) as person,
    ):
        profile = profiles.create_profile(person, "warmup", model="warmup", base_url="http://warmup.invalid")
        created = create_and_edit.create(person, "a card", body="of two\nlines", assignee=profile.name)
        task = runs.claim(person, created.id)
        with person.on(person.board, Actor.run(task.current_run_id or 0)) as worker:
            with worker.read() as tx:
                handoff_prompt.text(worker, tx, task)
            if as_agent:
                _take_a_step(worker, profile)
            else:
                parse(["complete", task.id, "--summary", "done"], at_terminal=True)
            verdicts.complete(worker, summary="done")


def _take_a_step(worker: BoardSession, profile: Profile) -> None:
    """Do what the agent does on the board around a request to its model."""
    from crewboard.agent import board_tools  # it loads every verb, which a program's worker does without

    board_tools.roster(worker, profile)
    model = models.choose(None, profile, worker.settings)
    reporting.next_route(worker, routes.of(profile, model, worker.settings, {}))
    reporting.begin_request(worker, str(model), Spend(1))
    reporting.record_request(worker, str(model), Spend(1), unsaved=reporting.Unsaved(profile.loaded_toolsets))
