"""Scales a value for each day into columns."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date


@dataclass
class Bar:
    day: str
    value: str
    height: float  # percent


@dataclass
class Chart:
    columns: list[Bar]
    scale: list[str]  # the top and the middle


def by_day(values: Mapping[date, float], write: Callable[[float], str], least: float) -> Chart:
    """Return a chart of the values. Its scale ends at `least` or at a round number whose half is round too."""
    peak = max(*values.values(), least)
    unit = 10 ** math.floor(math.log10(peak))
    top = next(unit * factor for factor in (1, 2, 4, 6, 8, 10) if unit * factor >= peak)
    columns = []
    for day, value in values.items():
        height = max(value / top * 100, 1) if value else 0
        columns.append(Bar(day.isoformat(), write(value), height))
    return Chart(columns, [write(top), write(top / 2)])
