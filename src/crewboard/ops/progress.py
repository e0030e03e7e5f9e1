"""What a supervisor and its agent tell the board while a run lasts. These are no verbs: a model cannot call them."""

from crewboard.board import allowances, attempts, events, runs, tasks
from crewboard.domain.errors import RunOver
from crewboard.domain.records import Verdict
from crewboard.domain.states import BlockKind, Outcome
from crewboard.domain.text import clip, one_line
from crewboard.ops.session import Session
from crewboard.ops.verbs import cleaned


def limit_reached(session: Session) -> Verdict | None:
    """Ask before each model request. A verdict means that the run must end with it. Raises if the run is over."""
    with session.read() as tx:
        run = runs.fence(tx, session.run_id or 0)
        if spent := allowances.tree_spent(tx, tasks.get(tx, run.task_id)):
            return Verdict(Outcome.LIMITED, spent, block_kind=BlockKind.TREE_LIMIT)
        if run.requests >= tx.settings.run_requests:
            return Verdict(Outcome.LIMITED, f"The run made its {run.requests} model requests (setting run_requests).")
        if spent := allowances.day_spent(tx):
            return Verdict(Outcome.RECLAIMED, error=f"The board is paused: {spent}.")
    return None


def record_request(
    session: Session, model: str, input_tokens: int, output_tokens: int, usd: float | None, step: str | None = None
) -> None:
    """Count one answered model request. What was spent is recorded even if the run is over."""
    with session.unfenced() as tx:
        run = session.own_run(tx)
        assert run
        runs.update(
            tx,
            run,
            model=model,
            requests=run.requests + 1,
            input_tokens=run.input_tokens + input_tokens,
            output_tokens=run.output_tokens + output_tokens,
            cost_usd=run.cost_usd if usd is None else (run.cost_usd or 0) + usd,
            step=one_line(cleaned(step, session.current.mask)) if step else run.step,
        )
        allowances.spend(tx, tasks.get(tx, run.task_id), input_tokens + output_tokens, usd or 0)
        if step:
            events.record(tx, run.task_id, "step", run.id, step=run.step)


def renew(session: Session) -> Verdict | None:
    """Renew the lease, and return the run's verdict if it has one by now."""
    with session.unfenced() as tx:
        run = session.own_run(tx)
        if not run or run.ended_at:
            raise RunOver(f"Run {session.run_id} is over.")
        runs.renew(tx, run)
        return run.verdict


def finish(session: Session, otherwise: Verdict) -> None:
    """End the session's run, by `otherwise` if it has no verdict yet. Its other processes must be gone."""
    room = session.settings.text_bytes // 4
    summary, error = cleaned([otherwise.summary, otherwise.error], session.current.mask)
    otherwise.summary, otherwise.error = summary and clip(summary, room), error and clip(error, room)
    with session.unfenced() as tx:
        attempts.finish(tx, session.run_id or 0, otherwise)
