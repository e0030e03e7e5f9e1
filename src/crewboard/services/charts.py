"""What the dashboard's graph, timeline and spend views show. Each is bounded, whatever the board's size."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, tzinfo

from crewboard.access.session import Session
from crewboard.board import links, spending, tasks
from crewboard.board.connection import Tx
from crewboard.board.queries import graph, recent
from crewboard.domain import zones
from crewboard.domain.records import Run, Task
from crewboard.domain.spend import Spend
from crewboard.domain.states import FAILURES, Outcome, Status

MOST_CARDS = 120
MOST_RUNS = 400
MOST_SETBACKS = 100
SETBACKS = FAILURES | {Outcome.RATE_LIMITED}  # the last is any refusal or outage of a provider
_BY_URGENCY = (Status.BLOCKED, Status.RUNNING, Status.REVIEW, Status.READY, Status.TODO, Status.TRIAGE)


@dataclass
class GraphExcerpt:
    tasks: list[Task]  # the most pressing first
    links: list[tuple[str, str]]  # parent, child
    subtasks: list[tuple[str, str]]  # subtask, the card that it is part of
    beyond: dict[str, int]  # for each card, its connections to cards that are left out
    focus: Task | None
    partial: bool


def excerpt(session: Session, task_id: str | None) -> GraphExcerpt:
    """Return the graph around one card, or around the work that is under way or lately done."""
    with session.read() as tx:
        focus = session.card(tx, task_id) if task_id else None
        wanted = [focus.id] if focus else _pressing(tx)
        ids = graph.around(tx, wanted[: MOST_CARDS // 2], MOST_CARDS)
        for other in wanted[MOST_CARDS // 2 :]:
            room = MOST_CARDS - len(ids)
            if other not in ids and room > 1:
                ids += [i for i in graph.around(tx, [other], room) if i not in ids]
        cards = tasks.several(tx, ids)
        needs = links.among(tx, ids)
        beyond = graph.degrees(tx, ids)
    parts = [(task.id, task.part_of) for task in cards if task.part_of and task.part_of in ids]
    beyond.subtract(end for pair in needs + parts for end in pair)
    left_out = {task_id: number for task_id, number in beyond.items() if number > 0}
    is_partial = bool(left_out or set(wanted) - set(ids))
    return GraphExcerpt(cards, needs, parts, left_out, focus, is_partial)


def _pressing(tx: Tx) -> list[str]:
    """Return the ids of the most pressing connected tasks: one more than fits, if there are that many."""
    found: list[str] = []
    for status in _BY_URGENCY:
        found += graph.connected(tx, status, MOST_CARDS + 1 - len(found))
    return (found + graph.lately_done(tx, 1000))[: MOST_CARDS + 1]


@dataclass
class Activity:
    runs: list[Run]  # in the order they started
    titles: dict[str, str]
    waited_from: dict[int, float]  # for each run, when its card was made or its run before ended
    goals: dict[str, str]  # the titles of those that the latest runs worked for
    start: float
    end: float
    partial: bool


def activity(session: Session, seconds: int | None, goal_id: str | None = None) -> Activity:
    """Return the runs of the last `seconds`, or else the latest. A period's failures are never crowded out."""
    limit = MOST_RUNS if seconds else MOST_RUNS // 4
    with session.read() as tx:
        goal = session.card(tx, goal_id).id if goal_id else None
        since = tx.now - seconds if seconds else 0
        latest = recent.latest_runs(tx, limit + 1)
        goals = recent.titles(tx, recent.goals_of(tx, [run.task_id for run in latest]) + ([goal] if goal else []))
        if goal:
            latest = recent.runs_of_goal(tx, goal, limit + 1)
        found = [run for run in latest if (run.ended_at or tx.now) >= since]
        kept = {run.id: run for run in found[:limit]}
        if seconds and len(found) > limit:
            failed = recent.ended_as(tx, SETBACKS, MOST_SETBACKS, goal)
            kept.update((run.id, run) for run in failed if (run.ended_at or 0) >= since)
        shown = sorted(kept.values(), key=lambda run: run.started_at)
        titles = recent.titles(tx, [run.task_id for run in shown])
        waited_from = {run_id: max(at, since) for run_id, at in recent.waited_from(tx, list(kept)).items()}
    start = max(shown[0].started_at, since) if shown else since
    end = max((run.ended_at or tx.now for run in shown), default=tx.now)
    return Activity(shown, titles, waited_from, goals, start, end, len(found) > limit)


@dataclass
class Output:
    """Cards that succeeded, and what was spent meanwhile."""

    done: int = 0
    spend: Spend = field(default_factory=Spend)


@dataclass
class SpendReport:
    total: Output
    days: dict[date, Output]  # every day of the period
    profiles: dict[str, Output]  # "" holds the cards with no assignee
    tenants: dict[str, Output]


def report(session: Session, days: int, zone: tzinfo | None) -> SpendReport:
    with session.read() as tx:
        since = zones.start_of_last_days(tx.now, days, zone)
        total = spending.total(tx, since)
        profiles = _outputs(spending.by(tx, "profile", since))
        tenants = _outputs(spending.by(tx, "tenant", since))
        by_day = {}
        for day, (start, end) in zones.last_days(tx.now, days, zone).items():
            by_day[day] = Output(0, spending.between(tx, start, end))
            for assignee, tenant, count in recent.finished_between(tx, start, end):
                for tally in (by_day[day], profiles[assignee or ""], tenants[tenant or ""]):
                    tally.done += count
    done = sum(output.done for output in by_day.values())
    return SpendReport(Output(done, total), by_day, dict(profiles), dict(tenants))


def _outputs(spent: Mapping[str, Spend]) -> defaultdict[str, Output]:
    return defaultdict(Output, {name: Output(0, spend) for name, spend in spent.items()})
