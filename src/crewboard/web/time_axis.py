"""The timeline's axis. Long waits between runs are folded, so that the runs get the width."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from crewboard.domain.records import Run
from crewboard.services.charts import Activity

Interval = tuple[float, float]
_SHORTEST_FOLD = 30  # seconds
_FOLD = 4  # percent of the visible width, as are the next two
_ALL_FOLDS = 30
_BETWEEN_TICKS = 13
_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200, 86400)


class Stretch(NamedTuple):
    """A time, and where it is drawn."""

    start: float
    end: float
    left: float
    width: float


def during(activity: Activity, run: Run) -> Interval:
    """Return the part of a run that the timeline covers."""
    return max(run.started_at, activity.start), run.ended_at or activity.end


def covered(intervals: Iterable[Interval]) -> float:
    """Return the seconds that lie in at least one of the intervals."""
    return sum(end - start for start, end in _joined(intervals, 0))


def _joined(intervals: Iterable[Interval], gap: float) -> list[Interval]:
    """Join the intervals that are at most `gap` apart."""
    found: list[Interval] = []
    for start, end in sorted(intervals):
        if found and start - found[-1][1] <= gap:
            found[-1] = (found[-1][0], max(found[-1][1], end))
        else:
            found.append((start, max(start, end)))
    return found


class TimeAxis:
    def __init__(self, activity: Activity, zoom: int = 1) -> None:
        times = [during(activity, run) for run in activity.runs] or [(activity.end, activity.end)]
        usual_run = median(end - start for start, end in times)
        active = _joined(times, max(3 * usual_run, _SHORTEST_FOLD))
        folds = len(active) - 1
        fold = min(_FOLD / zoom, _ALL_FOLDS / max(folds, 1))
        lengths = [max(end - start, 1) for start, end in active]
        self.zoom = zoom
        self.busy = covered(times)
        self.idle = max(active[-1][1] - active[0][0] - self.busy, 0)
        self._scale = (100 - fold * folds) / sum(lengths)  # percent for each second
        self._stretches = []
        left = 0.0
        for (start, end), length in zip(active, lengths, strict=True):
            self._stretches.append(Stretch(start, end, left, length * self._scale))
            left += length * self._scale + fold
        self.folds = [Stretch(a.end, b.start, b.left - fold, fold) for a, b in pairwise(self._stretches)]

    def percent(self, at: float) -> float:
        """Return where a moment of a run is drawn."""
        stretch = self._stretches[bisect_right(self._stretches, at, lo=1, key=lambda one: one.start) - 1]
        return stretch.left + (at - stretch.start) * self._scale

    def ticks(self, zone: tzinfo | None) -> list[tuple[float, str]]:
        """Return places and their times in `zone`, far enough apart to read. The first of each day has its date."""
        room = _BETWEEN_TICKS / self.zoom
        step = next((step for step in _STEPS if step * self._scale >= room), _STEPS[-1])
        form = "%H:%M:%S" if step < 60 else "%H:%M"
        found: list[tuple[float, str]] = []
        day = None
        for at in self._moments(step, zone):
            left = self.percent(at)
            if (found and left - found[-1][0] < room * 0.9) or left > 100 - room / 2:
                continue
            moment = datetime.fromtimestamp(at, zone)
            found.append((round(left, 3), moment.strftime(form if moment.date() == day else f"%m-%d {form}")))
            day = moment.date()
        return found

    def _moments(self, step: int, zone: tzinfo | None) -> Iterator[float]:
        """Yield the start of each stretch, and the round times in it."""
        for stretch in self._stretches:
            yield stretch.start
            clock = datetime.fromtimestamp(stretch.start, zone)
            past = (clock.hour * 3600 + clock.minute * 60 + clock.second) % step
            yield from range(int(stretch.start) - past + step, int(stretch.end), step)
