"""What a supervisor and its agent tell the board while a run lasts. These are no verbs: a model cannot call them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from crewboard.access.session import Session
from crewboard.board import (
    budgets,
    claims,
    comments,
    events,
    machine_failures,
    model_requests,
    news,
    outages,
    runs,
    tasks,
    transcripts,
)
from crewboard.board import past as board_past
from crewboard.board.connection import Tx
from crewboard.domain.errors import RunOver, StorageError
from crewboard.domain.kinds import EventKind
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Run, Task, Verdict
from crewboard.domain.spend import Spend
from crewboard.domain.states import Outcome
from crewboard.domain.text import cleaned, one_line
from crewboard.profiles.routes import Route
from crewboard.runs import handoff_prompt, telling

_WAIT_IN_PLACE = 60
_FOLDERS = re.compile(r"""(?:file://|(?<![\w:/.~*]))/(?:[^\s/'"]+/)+""")  # of an absolute path, and not of a URL


class Stop(Exception):
    """The run must end with this verdict. It passes through tools, which catch only refusals."""

    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


def _run(session: Session, tx: Tx) -> Run:
    return runs.fence(tx, session.run_id or 0)


class Unsaved(NamedTuple):
    """Messages for the card's transcript."""

    messages: Sequence[str]
    replacing: bool = False  # whether they take the place of those saved so far


def limit_reached(session: Session) -> Verdict | None:
    """Return the verdict that the run must end with, if it has reached a limit. Raise if the run is over."""
    with session.read() as tx:
        return _limit_reached(tx, _run(session, tx))


def _limit_reached(tx: Tx, run: Run) -> Verdict | None:
    if spent := budgets.tree_spent(tx, tasks.get(tx, run.task_id)):
        return spent
    if run.requests >= tx.settings.run_requests:
        return Verdict.because(Outcome.LIMITED, Reason(Code.RUN_REQUESTS, requests=run.requests))
    if reason := budgets.day_spent(tx):
        return Verdict(Outcome.RECLAIMED, error=f"The board is paused: {reason}.")
    return None


def next_route(session: Session, routes: Sequence[Route]) -> Route | None:
    """Return the route for the next model request, or None during a short pause. Raises `Stop` if the run must end."""
    while True:
        with session.read() as tx:
            run = _run(session, tx)
            if limit := _limit_reached(tx, run):
                raise Stop(limit)
            known = outages.current(tx)
            now = tx.now
            clear = [route for route in routes if not outages.barrier(known, route.subjects, now, run.id)]
            if not clear:
                outage = outages.standstill(known, [route.subjects for route in routes], now)
                assert outage
                _stop_unless_brief(tx, run, outage, now)
                return None
        route = clear[0]
        needs_probe = any(subject in known and known[subject].until <= now for subject in route.subjects)
        if not needs_probe:
            return route
        with session.write() as tx:  # and then look again, as another run may have taken the probe first
            outages.take_probe(tx, route.subjects, run.id)


def _stop_unless_brief(tx: Tx, run: Run, outage: outages.Outage, now: float) -> None:
    """End the run, which frees its slot, unless the pause is short and the run has work in hand."""
    is_brief = not outage.rejected and outage.until - now <= _WAIT_IN_PLACE and not outages.is_hopeless(tx, outage)
    if not (is_brief and run.requests):
        raise Stop(Verdict(Outcome.RATE_LIMITED, error=outage.message))


def pause(session: Session, subject: str, message: str, *, rejected: bool, retry_after: float | None) -> None:
    message = cleaned(message, session.current.mask)
    with session.write() as tx:
        outages.fail(tx, _run(session, tx), subject, message, rejected=rejected, retry_after=retry_after)


def begin_request(session: Session, model: str, estimate: Spend) -> None:
    """Note a request that is about to be sent. If the run ends with it still open, the estimate is counted."""
    with session.write() as tx:
        model_requests.begin(tx, _run(session, tx), model, estimate)


def withdraw_request(session: Session) -> None:
    """Drop the note of a request that the provider refused, or never got."""
    with session.write() as tx:
        model_requests.withdraw(tx, _run(session, tx))


def record_request(
    session: Session,
    model: str,
    used: Spend,
    step: str | None = None,
    unsaved: Unsaved | None = None,
    subjects: outages.Subjects = (),
) -> None:
    """Count one billed model request, and save its messages. What was spent is recorded even if the run is over."""
    with session.unfenced() as tx:
        run = session.own_run(tx)
        assert run
        runs.update(tx, run, model=model, step=step_line(session, step) if step else run.step)
        model_requests.settle(tx, run, used)
        outages.recover(tx, run, subjects)
        if unsaved and not (run.ended_at or run.verdict):
            _save(session, tx, run, unsaved)
        if step:
            events.record(tx, run.task_id, EventKind.STEP, run.id, step=run.step)


def record_steps(session: Session, agent: str, used: Spend, assumed: int, unpriced: int) -> None:
    """Count what an outside agent has used, and the change in what budgets assume for it."""
    with session.unfenced() as tx:
        record_request(session, agent, used)
        budgets.assume(tx, session.card(tx, None), assumed, unpriced)


def step_line(session: Session, step: str, limit: int = 200) -> str:
    """Return a step as its card shows it to every viewer: one line, with no secret and none of the host's folders."""
    return one_line(_FOLDERS.sub("…/", cleaned(step, session.current.mask)), limit)


def show_step(session: Session, step: str) -> None:
    with session.write() as tx:
        run = _run(session, tx)
        runs.update(tx, run, step=step_line(session, step))
        events.record(tx, run.task_id, EventKind.STEP, run.id, step=run.step)


def save(session: Session, unsaved: Unsaved) -> None:
    with session.write() as tx:
        _save(session, tx, _run(session, tx), unsaved)


def _save(session: Session, tx: Tx, run: Run, unsaved: Unsaved) -> None:
    if unsaved.replacing:
        transcripts.clear(tx, run.task_id)
    transcripts.append(tx, run, [*map(session.current.mask, unsaved.messages)])


class Past(NamedTuple):
    """What a run resumes from."""

    messages: list[str]
    outcome: Outcome | None  # of the run that saved the last of them
    context: list[str]  # the hand-off as it is now, section by section
    edited: bool  # whether the card has been edited since that run began
    answered: bool  # whether a person has commented since then

    def news(self, told: str) -> list[str]:
        """Return the parts of the hand-off that are new to an agent that was told `told`."""
        if self.edited:  # an edit may put an older brief back
            return list(self.context)
        return [part for part in self.context if self._is_answer(part) or f"{part}\n" not in f"{told}\n"]

    def _is_answer(self, part: str) -> bool:
        """Return whether it is a person's new answer, which is news even if it repeats an earlier one."""
        return self.answered and part.startswith(f"## {handoff_prompt.LATEST_WORD}\n")


def past(session: Session) -> Past | None:
    """Return what earlier runs of the task saved, if they did."""
    with session.read() as tx:
        task_id = _run(session, tx).task_id
        writer = runs.get(tx, transcripts.last_writer(tx, task_id) or 0)
        if not writer:
            return None
        context = handoff_prompt.parts(session, tx, tasks.get(tx, task_id))
        edited = (board_past.of(tx, task_id).edited_at or 0) >= writer.started_at
        answered = bool(comments.by_people_since(tx, task_id, writer.started_at, 0))
        return Past(transcripts.of(tx, task_id), writer.outcome, context, edited, answered)


def hand_off(session: Session, task: Task) -> str:
    """Return the hand-off that the run starts with. The news in it then counts as seen."""
    with session.read() as tx:
        text = handoff_prompt.text(session, tx, tasks.get(tx, task.id))  # it may have been edited since the run began
        given = news.unseen(tx, task)
    # With more, some are left out, and an agent is told them all before its request.
    if len(given) <= handoff_prompt.MOST_COMMENTS:
        telling.mark_given(session, task, given)
    return text


def start_over(session: Session) -> str:
    """Drop the card's saved messages and the graph that they were building. Returns the hand-off."""
    with session.write() as tx:
        task = session.card(tx, None)
        claims.start_over(tx, task.id)
        return handoff_prompt.text(session, tx, task)


def renew(session: Session) -> Verdict | None:
    """Renew the lease, and return the run's verdict if it has one by now."""
    with session.unfenced() as tx:
        run = session.own_run(tx)
        if not run or run.ended_at:
            raise RunOver(f"Run {session.run_id} is over.")
        runs.renew(tx, run)
        return run.verdict


def failure(error: Exception, outcome: Outcome = Outcome.FAILED) -> Verdict:
    """Return the verdict for an error. Trouble with the board's own storage is not counted as a failure."""
    if isinstance(error, StorageError):
        outcome = Outcome.RECLAIMED
    return Verdict(outcome, error=str(error), shortage=machine_failures.by_number(error))
