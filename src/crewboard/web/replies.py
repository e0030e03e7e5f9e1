"""A person's answer or approval, which holds only for the question or result that the page showed."""

from typing import Annotated

from fastapi import APIRouter, Body

from crewboard.domain.errors import Conflict
from crewboard.domain.states import Status
from crewboard.ops import cards, reviewing, steering
from crewboard.web.sessions import Opened

router = APIRouter(include_in_schema=False)


@router.post("/api/reply")
def reply(
    session: Opened, task_id: Annotated[str, Body()], text: Annotated[str, Body()], asked_at: Annotated[float, Body()]
) -> dict[str, str]:
    """`asked_at` is the card's last move when the box was drawn. After another, the text answers nothing."""
    with session.write() as tx:
        task = session.card(tx, task_id)
        if task.moved_at != asked_at:
            cards.comment(session, task.id, text)
            return {"remark": f"{task.id} has moved on, so that was added as a comment."}
        (reviewing.request_changes if task.status is Status.REVIEW else steering.answer)(session, task.id, text)
    return {}


@router.post("/api/approve-shown")
def approve_shown(
    session: Opened, task_id: Annotated[str, Body()], asked_at: Annotated[float, Body()]
) -> dict[str, str]:
    with session.write() as tx:
        task = session.card(tx, task_id)
        if task.moved_at != asked_at:
            raise Conflict(f"{task.id} has moved on from the result that was shown. Look at it again.")
        reviewing.approve(session, task.id)
    return {}
