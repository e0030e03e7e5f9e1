"""One card's way through a throw-away board, so that forked workers inherit its imports, patterns and caches."""

from contextlib import suppress
from tempfile import TemporaryDirectory

from crewboard.domain.errors import CrewboardError
from crewboard.domain.spend import Spend
from crewboard.ops import cards, handoff, progress, roles, toolkit, verdicts
from crewboard.ops.session import Session
from crewboard.profiles import models, routes


def rehearse() -> None:
    """Its database is closed again before any fork. If it cannot be held, workers only start a little later."""
    with suppress(CrewboardError, OSError), TemporaryDirectory(prefix="kanban-") as home, Session(home=home) as person:
        role = roles.create_profile(person, "rehearsal", model="rehearsal", base_url="http://rehearsal.invalid")
        task = verdicts.claim(person, cards.create(person, "a card", body="of two\nlines", assignee=role.name).id)
        with Session(home=home, run_id=task.current_run_id) as worker:
            with worker.read() as tx:
                handoff.text(worker, tx, task)
            toolkit.roster(worker, role)
            model = models.choose(None, role, worker.settings)
            progress.turn(worker, routes.of(role, model, worker.settings, {}))
            progress.begin_request(worker, str(model), Spend(1))
            progress.record_request(worker, str(model), Spend(1), unsaved=progress.Unsaved(role.loaded_toolsets))
            verdicts.complete(worker, summary="done")
