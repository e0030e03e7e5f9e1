"""The work that chats are waiting for, and bringing a goal's progress message up to date.

These messages do not go through the outbox, so that one which fails or is throttled holds up no question or result.
"""

import logging
from hashlib import sha256
from typing import NamedTuple

from crewboard.access.session import Session
from crewboard.board import chat_activity, firings, notices, task_trees, tasks
from crewboard.board.chat_activity import Shown
from crewboard.board.connection import Tx
from crewboard.delivery import outbox
from crewboard.domain.chat import Address
from crewboard.domain.platforms import Live, Undeliverable
from crewboard.domain.records import Task
from crewboard.domain.states import Status
from crewboard.domain.translations import translated
from crewboard.rendering import chat_status
from crewboard.services import languages
from crewboard.services.chat import accounts, tenants
from crewboard.services.chat.receipts import reply_key

logger = logging.getLogger(__name__)
FIRST_AFTER = 10.0  # seconds; a goal that is done sooner needs only its result


class Update(NamedTuple):
    """What a goal's message in one chat should say."""

    task_id: str
    to: Address
    text: str
    is_final: bool
    shown: Shown | None

    @property
    def digest(self) -> str:
        return sha256(self.text.encode()).hexdigest()[:16]

    @property
    def shown_at(self) -> float:
        return self.shown.shown_at if self.shown else 0


def being_answered(session: Session) -> list[tuple[Address, str]]:
    """Return the chat and the key of each message whose turn is running."""
    with session.read() as tx:
        turns = chat_activity.running_turns(tx)
    return [(to, key.removeprefix(reply_key(to, ""))) for to, key in turns]


def watched(session: Session, platform: str) -> list[tuple[str, Address]]:
    """Return the goals, each with a chat, whose message may be out of date."""
    with session.read() as tx:
        return chat_activity.watched_goals(tx, platform)


def due(session: Session, task_id: str, to: Address) -> Update | None:
    """Return what the goal's message should say, if it says something else and no notice waits for the chat."""
    tenant = tenants.of_chat(session, to)
    language = languages.of_chat(session, to)
    with session.read() as tx:
        goal = tasks.get(tx, task_id)
        is_foreign = tenant not in (None, goal.tenant) or not accounts.may_be_told(session, to, goal.tenant)
        if is_foreign or notices.next_for(tx, to):
            return None
        steps = task_trees.steps(tx, task_id)
        shown = chat_activity.shown(tx, task_id, to)
        if not shown and not _deserves_message(tx, goal, steps):
            return None
    update = Update(task_id, to, translated(chat_status.of_goal(goal, steps), language), bool(goal.ending), shown)
    if shown and not update.is_final and (shown.digest == update.digest or not shown.message_id):
        return None
    return update


def _deserves_message(tx: Tx, goal: Task, steps: list[Task]) -> bool:
    """Return whether to begin a message. It would bury a question, and a schedule's work may end in silence."""
    if goal.ending or tx.now - goal.created_at < FIRST_AFTER or firings.is_scheduled(tx, goal):
        return False
    statuses = {task.status for task in (goal, *steps)}
    has_begun = any(step.started_at for step in steps)
    return has_begun and not statuses & {Status.BLOCKED, Status.REVIEW}


async def show(session: Session, connection: Live, update: Update) -> None:
    """Send or edit the message. One that the platform refuses, or that somebody has deleted, is given up."""
    message_id = update.shown.message_id if update.shown else ""
    try:
        if not update.shown:
            key = f"progress {session.board} {update.task_id} {update.to}"
            message_id = await connection.send_editable(update.to, update.text, key)
        elif message_id:
            await connection.edit(update.to, message_id, update.text)
    except Undeliverable as error:
        logger.warning("The progress of %s is no longer shown in %s. %s", update.task_id, update.to, error)
        message_id = ""
    await outbox.record(session, _note, update, message_id)


def _note(tx: Tx, update: Update, message_id: str) -> None:
    chat_activity.record(tx, update.task_id, update.to, message_id, update.digest, is_final=update.is_final)
