"""Tying an action to a card as it was shown."""

from crewboard.board import open_choices, shown_work
from crewboard.board.connection import Tx
from crewboard.domain.choices import Offer
from crewboard.domain.errors import Conflict
from crewboard.domain.records import Task
from crewboard.domain.text import phrase


def of(task: Task, offer: Offer | None) -> str:
    """Return a token that changes when the task moves, or its assignee, text or offer changes."""
    texts = (task.title, task.body, task.result)
    return shown_work.digest(task.id, task.status, task.moved_at, task.assignee, *texts, offer and offer.state)


def require(tx: Tx, task: Task, token: str | None) -> None:
    """Refuse if a token was given, and it is neither the task's nor its offer's."""
    if token is None:
        return
    offer = open_choices.of(tx, task)
    if token != of(task, offer) and not (offer and token == offer.state):
        raise Conflict(phrase("{task} has moved on from what was shown, so nothing was done.", task=task.id))
