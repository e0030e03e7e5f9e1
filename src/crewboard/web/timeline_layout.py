"""Places runs in lanes. Horizontal measures are percentages, so the drawing fits any screen."""

from collections import defaultdict
from dataclasses import dataclass, field

from crewboard.domain.records import Run
from crewboard.domain.states import FAILURES, Outcome
from crewboard.services.charts import SETBACKS, Activity
from crewboard.web.time_axis import TimeAxis, covered, during

_THINNEST = 0.6
_TONES: dict[Outcome | None, str] = {
    None: "running",
    Outcome.COMPLETED: "done",
    Outcome.BLOCKED: "blocked",
    Outcome.LIMITED: "blocked",
    Outcome.REVIEW: "review",
    Outcome.RATE_LIMITED: "provider",
    **dict.fromkeys([*FAILURES], "failed"),
}


@dataclass
class Bar:
    run: Run
    seconds: float
    left: float
    width: float
    row: int

    @property
    def tone(self) -> str:
        return _TONES.get(self.run.outcome, "other")


@dataclass
class Lane:
    """One profile's runs. Those that overlap take a row each."""

    busy: float  # seconds in which it ran something
    waiting: float  # seconds in which a card waited for one of these runs
    bars: list[Bar] = field(default_factory=list)
    rows: int = 0


def lanes(activity: Activity, axis: TimeAxis) -> dict[str, Lane]:
    runs = defaultdict(list)
    for run in activity.runs:
        runs[run.profile or ""].append(run)
    return {profile: _lane(activity, axis, runs[profile]) for profile in sorted(runs)}


def setbacks(found: dict[str, Lane]) -> list[Bar]:
    """Return the runs that failed, or that a provider stopped, the latest first."""
    bars = (bar for lane in found.values() for bar in lane.bars if bar.run.outcome in SETBACKS)
    return sorted(bars, key=lambda bar: -bar.run.started_at)


def _lane(activity: Activity, axis: TimeAxis, runs: list[Run]) -> Lane:
    """Lay out one profile's runs. Setbacks have rows of their own, as a short run is drawn wider than it was."""
    busy = covered(during(activity, run) for run in runs)
    waiting = covered((activity.waited_from.get(run.id, run.started_at), run.started_at) for run in runs)
    lane = Lane(busy, waiting)
    _add_rows(lane, activity, axis, [run for run in runs if run.outcome not in SETBACKS])
    _add_rows(lane, activity, axis, [run for run in runs if run.outcome in SETBACKS])
    return lane


def _add_rows(lane: Lane, activity: Activity, axis: TimeAxis, runs: list[Run]) -> None:
    thinnest = _THINNEST / axis.zoom
    row_ends: list[float] = []
    for run in runs:
        start, end = during(activity, run)
        row = next((i for i, busy_until in enumerate(row_ends) if busy_until <= start), len(row_ends))
        row_ends[row : row + 1] = [end]
        left = min(axis.percent(start), 100 - thinnest)
        width = max(axis.percent(end) - left, thinnest)
        lane.bars.append(Bar(run, end - run.started_at, round(left, 3), round(width, 3), lane.rows + row))
    lane.rows += len(row_ends)
