"""What the dashboard's graph, timeline and spend views show. Each is bounded, whatever the board's size."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from crewboard.access.session import Session
from crewboard.board import links, spending, tasks
from crewboard.board.connection import Tx
from crewboard.board.queries import graph, recent
from crewboard.domain.records import Run, Task
from crewboard.domain.spend import Spend
from crewboard.domain.states import Status

MOST_CARDS = 120
MOST_RUNS = 400
_BY_URGENCY = (Status.RUNNING, Status.BLOCKED, Status.REVIEW, Status.READY, Status.TODO, Status.TRIAGE)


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
    start: float
    end: float
    partial: bool


def activity(session: Session, seconds: int | None) -> Activity:
    """Return the runs of the last `seconds`. Without that, the latest runs and the time that they cover."""
    limit = MOST_RUNS if seconds else MOST_RUNS // 4
    with session.read() as tx:
        since = tx.now - seconds if seconds else 0
        found = [run for run in recent.latest_runs(tx, limit + 1) if (run.ended_at or tx.now) >= since]
        shown = sorted(found[:limit], key=lambda run: run.started_at)
        titles = recent.titles(tx, [run.task_id for run in shown])
    start = since
    end = tx.now
    if shown and not seconds:
        start = shown[0].started_at
        end = max(run.ended_at or tx.now for run in shown)
    return Activity(shown, titles, start, end, len(found) > limit)


@dataclass
class Output:
    """Cards that succeeded, and what was spent meanwhile."""

    done: int = 0
    spend: Spend = field(default_factory=Spend)


@dataclass
class SpendReport:
    total: Output
    days: dict[int, Output]  # every day of the period, counted from 1970 in UTC
    profiles: dict[str, Output]  # "" holds the cards with no assignee
    tenants: dict[str, Output]


def report(session: Session, days: int) -> SpendReport:
    with session.read() as tx:
        first = int(tx.now // 86400) - days + 1
        spent = spending.by(tx, "day", first * 86400)
        by_day = {day: Output(0, spent.get(day, Spend())) for day in range(first, first + days)}
        profiles = _outputs(spending.by(tx, "profile", first * 86400))
        tenants = _outputs(spending.by(tx, "tenant", first * 86400))
        for day, output in by_day.items():
            for assignee, tenant, count in recent.finished_on(tx, day):
                for tally in (output, profiles[assignee or ""], tenants[tenant or ""]):
                    tally.done += count
    used = [output.spend for output in by_day.values()]
    costs = [one.cost_usd for one in used if one.cost_usd is not None]
    total = Spend(
        sum(one.requests for one in used),
        sum(one.input_tokens for one in used),
        sum(one.output_tokens for one in used),
        sum(costs) if costs else None,
        sum(one.cached_tokens for one in used),
        sum(one.unknown_requests for one in used),
    )
    return SpendReport(
        Output(sum(output.done for output in by_day.values()), total), by_day, dict(profiles), dict(tenants)
    )


def _outputs(spent: Mapping[str, Spend]) -> defaultdict[str, Output]:
    return defaultdict(Output, {name: Output(0, spend) for name, spend in spent.items()})
