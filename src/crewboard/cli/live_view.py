"""Showing trees of cards as they are worked: redrawn on a terminal, and otherwise a line for each change."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple, Protocol

from crewboard.access.session import Session
from crewboard.board import runs, spending, task_trees, tasks
from crewboard.cli.terminal import style_for
from crewboard.domain import clock
from crewboard.domain.records import Task
from crewboard.domain.spend import Spend, dollars
from crewboard.domain.states import Status
from crewboard.domain.text import count
from crewboard.rendering.style import Style, line
from crewboard.rendering.tasks import headline
from crewboard.services.explanations import Explainer

if TYPE_CHECKING:
    from rich.live import Live
    from rich.text import Text

_EXPLAINED = 200  # of the cards in todo; more than a screen shows
_NOTHING = Spend(0, 0, 0, None)


class Row(NamedTuple):
    task: Task
    level: int
    spend: Spend
    step: str | None


class View(Protocol):
    def show(self, rows: Sequence[Row]) -> None: ...

    def pause(self) -> None:
        """Leave the terminal alone until the next `show`."""


def look(session: Session, roots: Sequence[str]) -> list[Row]:
    """The cards, each followed by its subtasks."""
    rows = []
    with session.read() as tx:
        stack = [(root, 0) for root in reversed(tasks.several(tx, roots))]
        below = defaultdict(list)
        for tree in {root.tree for root, _ in stack}:
            for member in task_trees.members(tx, tree):
                below[member.part_of].append(member)
        while stack:
            task, level = stack.pop()
            run = runs.current(tx, task)
            spend = spending.of_card(tx, task.id) if task.started_at else _NOTHING
            rows.append(Row(task, level, spend, run.step if run else None))
            stack += [(subtask, level + 1) for subtask in reversed(below[task.id])]
    later = [row.task for row in rows if row.task.status is Status.TODO]
    Explainer(session)([row.task for row in rows if row.task.status is not Status.TODO] + later[:_EXPLAINED])
    return rows


def _cost(spends: Sequence[Spend]) -> str:
    tokens, prices = sum(one.tokens for one in spends), [one.cost_usd for one in spends if one.cost_usd is not None]
    return ", ".join([count(tokens, "token")] * bool(tokens) + [dollars(sum(prices))] * bool(prices))


def _line(row: Row, style: Style) -> str:
    task = row.task
    took = clock.span((task.completed_at or clock.now()) - task.started_at) if task.started_at else ""
    facts = filter(None, [took, _cost([row.spend]), line(row.step or task.waiting or "", 300)])
    return f"{'  ' * row.level}{headline(task, style)}  {style(' · '.join(facts), 'faint')}".rstrip()


class _Lines:
    def __init__(self) -> None:
        self._told: dict[str, object] = {}

    def show(self, rows: Sequence[Row]) -> None:
        for row in rows:
            now = row.task.status, row.task.status is Status.READY and row.task.waiting
            if not row.task.held_by and self._told.get(row.task.id) != now:
                self._told[row.task.id] = now
                print(_line(row, style_for(sys.stderr)), file=sys.stderr, flush=True)

    def pause(self) -> None:
        pass


class _Screen:
    def __init__(self) -> None:
        from rich.console import Console

        self._rows: Sequence[Row] = []
        self._console = Console(stderr=True)
        self._live = self._new_live()

    def _new_live(self) -> "Live":
        from rich.live import Live

        return Live(
            console=self._console,
            get_renderable=lambda: self._text(self._console.height - 2),
            transient=True,
            redirect_stdout=False,
        )

    def _text(self, room: int) -> "Text":
        from rich.text import Text

        return Text.from_ansi("\n".join(self._lines(room)), no_wrap=True, overflow="ellipsis")

    def _lines(self, room: int) -> Iterator[str]:
        rows, style = self._rows, style_for(sys.stderr)
        if rows:
            shown = rows if len(rows) <= room else [row for row in rows if not row.task.ending][:room]
            yield from (_line(row, style) for row in shown)
            done = f"{sum(bool(row.task.ending) for row in rows)}/{len(rows)} finished"
            yield style(" · ".join(filter(None, [done, _cost([row.spend for row in rows])])), "faint")

    def show(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        self._live.start(refresh=True)

    def pause(self) -> None:
        if self._live.is_started:
            self._live.stop()
            self._live = self._new_live()  # the old one would erase as many lines as it last drew, whoever wrote them
            self._console.print(self._text(len(self._rows)), no_wrap=True, overflow="ellipsis")


@contextmanager
def view() -> Iterator[View]:
    chosen = _Screen() if sys.stderr.isatty() else _Lines()
    try:
        yield chosen
    finally:
        chosen.pause()
