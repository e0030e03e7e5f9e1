"""Carrying out the approvals that were given on another host, for work that only this one can see."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor

from crewboard.access.actor import Actor, Surface
from crewboard.access.session import Session
from crewboard.board import notices, shown_work, tasks
from crewboard.board.connection import Tx
from crewboard.board.shown_work import PassedOn
from crewboard.domain.choices import Choice
from crewboard.domain.errors import CrewboardError
from crewboard.domain.kinds import NoticeKind
from crewboard.domain.states import Status
from crewboard.services import responses
from crewboard.services.hand_edits import share_changes

logger = logging.getLogger(__name__)


class Approver:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "approver")  # git can take seconds, and other cards must not wait
        self._latest: dict[str, Future[None]] = {}  # by board

    def inspect(self, session: Session) -> None:
        """Start on the board's approvals that wait for this host."""
        latest = self._latest.get(session.board)
        if latest and not latest.done():
            return
        with session.read() as tx:
            waiting = shown_work.passed_to(tx, session.home.host)
        for task_id, approval in waiting.items():
            self._latest[session.board] = self._thread.submit(_carry_out_or_log, session, task_id, approval)

    def close(self) -> None:
        self._thread.shutdown()


def _carry_out_or_log(session: Session, task_id: str, approval: PassedOn) -> None:
    try:
        with session.on(session.board, Actor.person(Surface.INTERNAL, approval.by)) as as_person:
            _carry_out(as_person, task_id, approval)
    except Exception:  # the approval still waits, so the next turn tries again
        logger.exception("Could not carry out the approval of %s", task_id)


def _carry_out(session: Session, task_id: str, approval: PassedOn) -> None:
    """Approve the task if its work here is as it was shown. Otherwise ask for its review again."""
    try:
        share_changes(session, [task_id])  # so that other hosts get the files that are compared
        on_disk = responses.look(session, task_id, Choice.APPROVE)
    except (CrewboardError, OSError) as error:
        with session.write() as tx:
            if shown_work.take_passed(tx, task_id, approval):
                _ask_again(tx, task_id, session.current.mask(f"{task_id} was not approved. {error}"))
        return
    assert on_disk
    on_disk.compared_on.update(approval.compared_on)
    with session.write() as tx:
        if not shown_work.take_passed(tx, task_id, approval):
            return
        response = responses.respond(
            session, task_id, Choice.APPROVE, state=approval.state, on_disk=on_disk, only_choice=True
        )
        if response.effect is responses.Effect.REFUSED:
            _ask_again(tx, task_id, response.remark)


def _ask_again(tx: Tx, task_id: str, why: str) -> None:
    task = tasks.get(tx, task_id)
    if task.status is Status.REVIEW:
        notices.announce(tx, task, NoticeKind.REVIEW, upward=True, text=why)
