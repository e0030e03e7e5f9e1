"""What the benchmarks share: a throw-away home, big boards, and figures."""

import os
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from unittest import mock

from crewboard import Board, Status, Task
from crewboard.board import tasks, transitions
from tests.support.cli import KANBAN, Kanban
from tests.support.model import ScriptedModel


@dataclass
class Figure:
    name: str
    value: float
    unit: str
    under: float | None = None
    over: float | None = None

    @property
    def missed(self):
        return (self.under is not None and self.value >= self.under) or (
            self.over is not None and self.value < self.over
        )

    def __str__(self):
        target = f"under {self.under:g}" if self.under else f"at least {self.over:g}" if self.over else ""
        return f"{self.name:<64}{self.value:>10,.1f} {self.unit:<8}{target}{'  MISSED' * self.missed}"


@dataclass
class Rig:
    board: Board
    kanban: Kanban
    model: ScriptedModel


@contextmanager
def rig(**variables):
    """A new home with the agent profile "worker", whose model completes each card at once."""
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="crewboard-bench-"))
        clean = {name: value for name, value in os.environ.items() if not name.startswith("KANBAN_")}
        stack.enter_context(mock.patch.dict(os.environ, {**clean, "KANBAN_HOME": home, **variables}, clear=True))
        made = Rig(stack.enter_context(Board()), Kanban(), stack.enter_context(ScriptedModel()))
        stack.callback(made.kanban.close)
        made.board.profiles_create("worker", model="scripted", base_url=made.model.url)
        yield made


def gateway(kanban, *arguments, **options):
    return kanban.gateway(*arguments, stderr=subprocess.DEVNULL, **options)


def fill(board, count):
    """Unassigned cards, made by the board's own rules in one transaction. Returns the last."""
    task = None
    with board.write() as tx:
        for number in range(count):
            status = Status.TRIAGE if number % 4 == 0 else Status.TODO
            task = Task(tasks.new_id(tx), f"Card number {number}", "A body of ordinary length. " * 8, status=status)
            transitions.add(tx, task, [])
    return task


def median_ms(action, times=15):
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        action()
        taken.append(time.perf_counter() - start)
    return statistics.median(taken) * 1000


def command_ms(*arguments, times=15):
    command = [KANBAN, *map(str, arguments)]
    return median_ms(
        lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), times
    )
