"""An outside agent's requests for permission. A request is a blocked run, which also records the person's choice."""

from crewboard.access.session import Session
from crewboard.board import runs
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Verdict
from crewboard.domain.states import BlockKind, Outcome
from crewboard.domain.text import cleaned, clip


def answers(session: Session) -> dict[str, bool]:
    """Return what people have allowed and denied to this profile on this card, by the request's key."""
    with session.read() as tx:
        task = session.card(tx, None)
        history = runs.of(tx, task.id)
    asked = [run.metadata or {} for run in history if run.outcome is Outcome.BLOCKED and run.profile == task.assignee]
    return {request["permission"]: request["allowed"] for request in asked if "allowed" in request}


def ask(session: Session, key: str, request: str) -> None:
    """Block the task with the request. That is stored at once, so that the agent cannot finish without an answer."""
    request = clip(cleaned(request, session.current.mask), 3000)
    question = Reason(Code.PERMISSION, request=request)
    verdict = Verdict(
        Outcome.BLOCKED, str(question), cause=question, metadata={"permission": key}, block_kind=BlockKind.QUESTION
    )
    with session.write() as tx:
        runs.decide(tx, runs.fence(tx, session.run_id or 0), verdict)
