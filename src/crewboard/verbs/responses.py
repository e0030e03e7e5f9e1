"""Verbs by which a person responds to a card that waits for them."""

from crewboard.access.session import Session
from crewboard.calls.registry import verb
from crewboard.domain.records import Task
from crewboard.services import responses
from crewboard.services.responses import Effect, Response


@verb()
def respond(
    session: Session, task_id: str, words: str, *, note: str | None = None, state: str | None = None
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


@verb()
def answer(session: Session, task_id: str, text: str) -> Task:
    """Answer a worker's question and let its card go on.

    For a card that waits for a choice, as at a limit or in review, this is `respond`: other words are only a comment.

    Args:
        task_id: The card.
        text: The answer.
    """
    response = responses.respond(session, task_id, text).unless_refused()
    if response.effect is Effect.COMMENTED:
        response.task.waiting = str(response)
    return response.task
