"""Places runs on a time axis. Horizontal measures are percentages, so the drawing fits any screen."""

import math
import time
from collections import defaultdict
from dataclasses import dataclass, field

from crewboard.domain.records import Run
from crewboard.domain.states import FAILURES, Outcome
from crewboard.services.charts import Activity

_THINNEST = 0.4
_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200, 86400)
_TONES: dict[Outcome | None, str] = {
    None: "running",
    Outcome.COMPLETED: "done",
    Outcome.BLOCKED: "blocked",
    Outcome.LIMITED: "blocked",
    Outcome.REVIEW: "review",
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

    bars: list[Bar] = field(default_factory=list)
    rows: list[float] = field(default_factory=list)  # where each row's last run ends


def lanes(activity: Activity) -> dict[str, Lane]:
    found: dict[str, Lane] = defaultdict(Lane)
    for run in activity.runs:
        lane = found[run.profile or ""]
        ended = run.ended_at or activity.end
        row = next((i for i, busy_until in enumerate(lane.rows) if busy_until <= run.started_at), len(lane.rows))
        lane.rows[row : row + 1] = [ended]
        left = min(_percent(activity, run.started_at), 100 - _THINNEST)
        width = max(_percent(activity, ended) - left, _THINNEST)
        lane.bars.append(Bar(run, ended - run.started_at, left, round(width, 2), row))
    return dict(sorted(found.items()))


def ticks(activity: Activity) -> list[tuple[float, str]]:
    """Return up to six round moments of this host's local time, clear of both edges."""
    length = activity.end - activity.start
    step = next((step for step in _STEPS if length / step <= 6), math.ceil(length / 6 / 86400) * 86400)
    form = _time_format(step)
    first = activity.start - (activity.start + time.localtime(activity.start).tm_gmtoff) % step
    found = []
    for index in range(8):
        at = first + index * step
        left = _percent(activity, at)
        if 4 < left < 96:
            found.append((left, time.strftime(form, time.localtime(at))))
    return found


def _time_format(step: int) -> str:
    if step < 60:
        return "%H:%M:%S"
    if step < 6 * 3600:
        return "%H:%M"
    if step < 86400:
        return "%a %H:%M"
    return "%b %d"


def _percent(activity: Activity, at: float) -> float:
    return round(max(0, at - activity.start) / max(activity.end - activity.start, 1) * 100, 2)
