"""Verbs by which a person responds to a card that waits for them."""

from collections.abc import Iterable

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.board import open_choices
from crewboard.calls.parameters import Prose, ShortText, TaskId
from crewboard.calls.registry import verb
from crewboard.calls.verb import AsTool, Permission, Section
from crewboard.domain.errors import Forbidden
from crewboard.domain.records import Task
from crewboard.domain.text import phrase
from crewboard.rendering import tasks as task_text
from crewboard.rendering.style import Style, harmless
from crewboard.services import responses
from crewboard.services.responses import Effect, Response


@verb(permission=Permission.RESPOND, section=Section.STEER, rank=1, warns_if_unattended=True)
def respond(
    session: Session, task_id: TaskId, words: str, *, note: ShortText | None = None, state: str | None = None
) -> Response:
    """Make a choice for a card that is blocked or in review, or answer its question.

    Only the exact word of a choice acts; `show` lists them. Other words are a comment, and the card keeps waiting.

    Args:
        task_id: The card.
        words: A choice, such as continue, approve or allow, or the answer to a worker's question.
        note: A comment to go with the choice.
        state: The token of what you were shown. If the card has changed since, nothing acts.
    """
    return responses.respond(session, task_id, words, state=state, note=note).unless_refused()


def _render_answered(task: Task, style: Style) -> Iterable[str]:
    return [harmless(task.waiting)] if task.waiting else task_text.changed(phrase("Answered"), task, style)


@verb(
    permission=Permission.RESPOND,
    section=Section.STEER,
    rank=2,
    render=_render_answered,
    editor=AsTool(["task_id", "text"]),
    warns_if_unattended=True,
)
def answer(session: Session, task_id: TaskId, text: Prose) -> Task:
    """Answer a worker's question and let its card go on.

    For a card that waits for a choice, as at a limit or in review, this is `respond`: other words are only a comment.

    Args:
        task_id: The card.
        text: The answer.
    """
    if session.actor.surface is Surface.MCP:
        response = _answer_from_editor(session, task_id, text)
    else:
        response = responses.respond(session, task_id, text).unless_refused()
    if response.effect is Effect.COMMENTED:
        response.task.waiting = str(response)
    return response.task


def _answer_from_editor(session: Session, task_id: str, text: str) -> Response:
    """Answer a worker's question. Spending more, approving and permitting are a person's to choose."""
    with session.write() as tx:
        task = session.card(tx, task_id)
        offer = open_choices.of(tx, task)
        if offer and offer.actions:
            raise Forbidden(f"Only a person may choose for {task.id}. Ask them to run:\n{offer.commands(task.id)}")
        return responses.respond(session, task.id, text).unless_refused()
