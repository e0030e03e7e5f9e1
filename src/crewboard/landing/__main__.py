"""The lander's process. It works one project's queue and its forge until nothing is due, and exits."""

import sys
from contextlib import suppress

from crewboard.access.actor import Actor
from crewboard.board import forge_polls, landing_outcomes, merge_queue, projects
from crewboard.board.merge_queue import LeaseLost
from crewboard.domain import reasons
from crewboard.domain.errors import CrewboardError, StorageError
from crewboard.domain.projects import Land
from crewboard.domain.reason_sentences import Code
from crewboard.landing.base import Base
from crewboard.landing.lease import Holder
from crewboard.landing.merging import Batch, BatchSize
from crewboard.runs.sessions import BoardSession


def _round(holder: Holder, size: BatchSize) -> bool:
    """Do the next piece of the project's landing. Return False if there is none."""
    with holder.session.read() as tx:
        project = projects.named(tx, holder.project)
    if not project:
        return False
    base = Base(holder, project)
    base.recover()
    with holder.session.read() as tx:
        queue = list(merge_queue.queued(tx, project.name, only_due=True))
        is_poll_due = forge_polls.is_due(tx, project.name)
    if is_poll_due or (queue and project.land is Land.PR):
        from crewboard.landing.polling import Polling  # a project with no forge needs no HTTP client

        Polling(holder, project).run()
    if project.land is Land.BRANCH:
        with holder.write() as tx:
            for landing in queue:
                landing_outcomes.left_on_branch(tx, landing)
    elif queue and project.land is Land.MERGE:
        Batch(holder, project, base, queue, size).land()
    return bool(queue)


def work(holder: Holder) -> None:
    """Land what is due. A fault of the repository or its remote holds the cards, which then say what it is."""
    size = BatchSize()
    try:
        while _round(holder, size):
            pass
    except (LeaseLost, StorageError):
        raise
    except (CrewboardError, OSError) as error:
        reason = reasons.of_error(error, Code.LANDING_ERROR).masked(holder.session.current.mask)
        with holder.write() as tx:
            merge_queue.hold_all(tx, holder.project, reason)


def main(home: str, board: str, project: str) -> None:
    with suppress(LeaseLost), BoardSession(board, home=home, actor=Actor.board("lander")) as session:
        holder = Holder(session, project)
        with holder.holding():
            work(holder)


if __name__ == "__main__":
    main(*sys.argv[1:])
