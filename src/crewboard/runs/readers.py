"""Who reads a task's result, and where, in words for its worker."""

from crewboard.board import links, notices, tasks
from crewboard.board.connection import Tx
from crewboard.domain.records import Task, is_human
from crewboard.domain.states import Awaiting
from crewboard.domain.text import one_line
from crewboard.settings.platforms import WEBHOOK

_NAMED = 3  # next cards


def describe(tx: Tx, task: Task, owners: list[Task]) -> str:
    """Return the readers in the order in which they get the result. `owners` are the task's, nearest first."""
    if task.review_of:
        return f"the author of {task.review_of}, who must be able to act on it"
    after_review = _next_cards(tx, task) or _waiting_owner(owners) or _person(tx, owners[-1] if owners else task)
    if not task.reviewer:
        return after_review
    reviewer = "a person" if is_human(task.reviewer) else task.reviewer
    return f"{reviewer}, who reviews it; then {after_review}"


def _next_cards(tx: Tx, task: Task) -> str | None:
    children = links.children(tx, task.id)
    if not children:
        return None
    named = [f"{child.id} ({one_line(child.title, 40)})" for child in tasks.several(tx, children[:_NAMED])]
    more = f" and {len(children) - _NAMED:,} more" if len(children) > _NAMED else ""
    return f"whoever works on {', '.join(named)}{more}"


def _waiting_owner(owners: list[Task]) -> str | None:
    """Name the nearest owner that will run again. One that has completed only passes its last cards' results on."""
    for owner in owners:
        if not owner.ending and owner.awaiting is not Awaiting.COMPLETE:
            return f"whoever works on {owner.id}, which this is part of"
    return None


def _person(tx: Tx, goal: Task) -> str:
    listeners = notices.subscribers(tx, goal.id) or notices.subscribers(tx, notices.BOARD)
    platforms = [one.platform for one in listeners if one.platform != WEBHOOK.name]
    if platforms:
        return f"a person in a {platforms[0].title()} chat, probably on a phone"
    return "a person at a terminal or the dashboard"
