"""The built-in agent as a worker's body."""

import asyncio

from crewboard.agent.job import Job
from crewboard.agent.loop import work
from crewboard.domain.records import Verdict
from crewboard.profiles import models, skills
from crewboard.services import task_sources
from crewboard.workers.bodies.arguments import BodyArguments


def run(given: BodyArguments) -> Verdict | None:
    session = given.session
    model = models.choose(given.task.model, given.profile, session.settings)
    key = session.current.variables.get(model.key_env or "")
    with session.read() as tx:
        readable = tuple(task_sources.readable(session, tx, given.task))
    skills.pick(given.task.skills, given.profile.path)  # a pinned skill may have been removed since
    readable += tuple(folder.resolve() for folder in skills.folders(given.profile.path))
    job = Job(
        session,
        given.task,
        given.profile,
        model,
        key,
        given.workspace,
        readable,
        given.context,
        given.log.line,
        log_piece=given.log.piece,
    )
    # The process exits straight after, so the loop is not closed: that would only delay the hand-off.
    return asyncio.new_event_loop().run_until_complete(work(job))
