"""All that waits for one person and that they may act on: the dashboard's inbox."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from crewboard.access.actor import Actor
from crewboard.access.session import Session
from crewboard.board import landings, open_choices, runs
from crewboard.board.connection import Tx
from crewboard.board.queries import needs
from crewboard.domain import reasons
from crewboard.domain.choices import Offer
from crewboard.domain.errors import CrewboardError
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.states import Status
from crewboard.services import card_tokens

MOST = 100
T = TypeVar("T")


@dataclass
class Need:
    board: str
    task: Task
    offer: Offer | None  # a held landing has none
    text: Reason  # the question, the summary to review, or why it has stopped

    @property
    def state(self) -> str:
        return card_tokens.of(self.task, self.offer)


@dataclass
class Inbox:
    needs: list[Need]  # the longest wait first
    unreadable: list[str]  # boards


def inbox(session: Session) -> Inbox:
    found, unreadable = _on_every_board(session, lambda tx: on_board(tx, session.actor))
    return Inbox(sorted(found, key=lambda need: need.task.moved_at)[:MOST], unreadable)


def count(session: Session) -> int:
    """Return how many rows the inbox has."""
    found, _ = _on_every_board(session, lambda tx: _waiting(tx, session.actor, None))
    return min(len(found), MOST)


def on_board(tx: Tx, actor: Actor, tree: str | None = None) -> list[Need]:
    """Return what waits for the actor on one board, or in one tree of it."""
    return [Need(tx.board, task, open_choices.of(tx, task), _text(tx, task)) for task in _waiting(tx, actor, tree)]


def _on_every_board(session: Session, read: Callable[[Tx], list[T]]) -> tuple[list[T], list[str]]:
    """Return what is read from the actor's boards, and the names of those that cannot be read."""
    found = []
    unreadable = []
    for board in session.catalog.names():
        try:
            with session.on(board) as other, other.read() as tx:
                found += read(tx)
        except CrewboardError:
            unreadable.append(board)
    return found, unreadable


def _waiting(tx: Tx, actor: Actor, tree: str | None) -> list[Task]:
    if not actor.has("reviewer"):
        return []
    reviews = needs.reviews(tx, actor.name, MOST, tree)
    if actor.has("member"):
        return [*reviews, *needs.blocked(tx, MOST, tree), *needs.held_landings(tx, MOST, tree)]
    return reviews + [task for task in needs.questions(tx, MOST, tree) if _takes_any_words(tx, task)]


def _takes_any_words(tx: Tx, task: Task) -> bool:
    offer = open_choices.of(tx, task)
    return bool(offer and not offer.actions)


def _text(tx: Tx, task: Task) -> Reason:
    if task.status is Status.BLOCKED:
        return task.why_blocked
    if task.status is Status.REVIEW:
        summary = task.result or next((run.summary for run in runs.newest(tx, task.id, 1)), None)
        return reasons.words(summary or "")
    landing = landings.get(tx, task.id)
    assert landing and landing.held
    return landing.held
