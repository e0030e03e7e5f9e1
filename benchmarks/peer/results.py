"""A row of the comparison, and where the rows are kept."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
RESULTS = Path(os.environ.get("RESULTS") or ROOT / "build" / "peer.json")


@dataclass
class Comparison:
    name: str
    unit: str
    target: float | None
    method: str
    ours: float
    peer: str | None = None
    theirs: float | None = None

    @property
    def ratio(self):
        """How many times better Crewboard is."""
        if self.theirs is None:
            return None
        if self.unit.endswith("/s"):
            return self.ours / self.theirs
        return self.theirs / self.ours if self.ours else math.inf

    @property
    def missed(self):
        return None not in (self.ratio, self.target) and self.ratio < self.target

    def cells(self):
        """Both figures, the ratio and the target."""
        ratio = "" if self.ratio is None else multiple(self.ratio)
        target = f"{self.target:g}x{', missed' * self.missed}" if self.target else ""
        return amount(self.ours, self.unit), amount(self.theirs, self.unit), ratio, target

    def __str__(self):
        ours, theirs, ratio, target = self.cells()
        peer = theirs and f"  {self.peer:<10}{theirs:>14}{ratio:>8}"
        return f"{self.name:<52}{ours:>14}{peer}{target and '  target '}{target}"


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def multiple(ratio):
    if math.isinf(ratio):
        return "∞"
    return f"{ratio:.2f}x" if ratio < 10 else f"{number(ratio)}x"


def amount(value, unit):
    if value is None:
        return ""
    return f"{number(value / 1000)} s" if unit == "ms" and value >= 2000 else f"{number(value)} {unit}"
