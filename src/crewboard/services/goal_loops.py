"""`create --goal`: a reviewing profile judges the work, and sends it back until it passes or the turns run out."""

from contextlib import suppress
from typing import Any

from crewboard.access.session import Session
from crewboard.domain.errors import Conflict, Forbidden, Invalid, NotFound
from crewboard.domain.records import Task, is_human
from crewboard.profiles import profile, starters
from crewboard.services import assignees, input_limits, profile_edits

USUAL_TURNS = 20
MOST_TURNS = 100
_REVIEWER = "reviewer"
_STAND_IN = "judge"  # for the reviewer's own cards


def add(session: Session, task: Task, turns: int | None) -> str | None:
    """Give a new task its turns, and a reviewer if it has none. Return what to tell the person, if anything."""
    if session.actor.is_run:
        raise Forbidden("Only a person may start a goal loop. Name a reviewer for the card instead.")
    if is_human(task.reviewer):
        raise Invalid('With --goal a profile judges the work. Leave out --goal, or the reviewer "human".')
    input_limits.number("--goal-max-turns", turns, least=1)
    task.goal_max_turns = turns or USUAL_TURNS
    if task.goal_max_turns > MOST_TURNS:
        raise Invalid(f"--goal-max-turns can be at most {MOST_TURNS}.")
    if task.reviewer:
        return None
    task.reviewer = _STAND_IN if task.assignee == _REVIEWER else _REVIEWER
    with suppress(NotFound):
        assignees.find(session, task.reviewer)
        return None
    options, instructions = starters.template(_REVIEWER)
    with suppress(Conflict):  # another command made it meanwhile
        profile_edits.create(session, task.reviewer, options | _borrowed_model(session, task), instructions)
    return f'Created the profile "{task.reviewer}" to judge the work. `kanban profiles show {task.reviewer}` shows it.'


def _borrowed_model(session: Session, task: Task) -> dict[str, Any]:
    """Return the worker's model as a profile's options, where the home has no model for a new profile to use."""
    if session.settings.model:
        return {}
    if task.assignee in profile.names(session.home):
        worker = profile.load(session.home, task.assignee)
        if worker.is_agent and worker.model:
            return {"model": worker.model, "base_url": worker.base_url, "api_key_env": worker.api_key_env}
    return {"model": task.model}
