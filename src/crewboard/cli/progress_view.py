"""Showing trees of tasks as they are worked: redrawn on a terminal, and otherwise a line for each change."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Protocol

from crewboard.domain import clock
from crewboard.domain.spend import Spend, dollars, together
from crewboard.domain.states import Status
from crewboard.domain.text import count
from crewboard.rendering.style import Style, line
from crewboard.rendering.tasks import headline
from crewboard.rendering.terminal import style_for
from crewboard.services.tree_progress import Row

if TYPE_CHECKING:
    from rich.live import Live
    from rich.text import Text


class View(Protocol):
    def show(self, rows: Sequence[Row]) -> None: ...

    def pause(self) -> None:
        """Leave the terminal alone until the next `show`."""


def _cost(spend: Spend) -> str:
    parts = []
    if spend.tokens:
        parts.append(count(spend.tokens, "token"))
    if spend.unknown_requests:
        parts.append("more unknown" if spend.tokens else "tokens unknown")
    if spend.cost_usd is not None:
        rest = " + unknown" if spend.tokens_beyond_cost else ""
        parts.append(dollars(spend.cost_usd) + rest)
    return ", ".join(parts)


def _line(row: Row, style: Style) -> str:
    task = row.task
    took = clock.span((task.completed_at or clock.now()) - task.started_at) if task.started_at else ""
    indent = "  " * row.level
    facts = filter(None, [took, _cost(row.spend), line(row.step or task.waiting or "", 300)])
    return f"{indent}{headline(task, style)}  {style(' · '.join(facts), 'faint')}".rstrip()


class _Lines:
    """Prints a line when a task changes status, or a ready one waits for another reason."""

    def __init__(self) -> None:
        self._printed: dict[str, object] = {}

    def show(self, rows: Sequence[Row]) -> None:
        for row in rows:
            reason = row.task.waiting if row.task.status is Status.READY else None
            now = (row.task.status, reason)
            if not row.task.held_by and self._printed.get(row.task.id) != now:
                self._printed[row.task.id] = now
                print(_line(row, style_for(sys.stderr)), file=sys.stderr, flush=True)

    def pause(self) -> None:
        pass


class _Screen:
    """Redraws the trees in place."""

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
        rows = self._rows
        style = style_for(sys.stderr)
        if rows:
            shown = rows if len(rows) <= room else [row for row in rows if not row.task.ending][:room]
            yield from (_line(row, style) for row in shown)
            done = f"{sum(bool(row.task.ending) for row in rows)}/{len(rows)} finished"
            cost = _cost(together([row.spend for row in rows]))
            yield style(" · ".join(filter(None, [done, cost])), "faint")

    def show(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        self._live.start(refresh=True)

    def pause(self) -> None:
        if self._live.is_started:
            self._live.stop()
            self._live = self._new_live()  # the old one would erase as many lines as it last drew, whoever wrote them
            self._console.print(self._text(len(self._rows)), no_wrap=True, overflow="ellipsis")


@contextmanager
def open_view() -> Iterator[View]:
    chosen = _Screen() if sys.stderr.isatty() else _Lines()
    try:
        yield chosen
    finally:
        chosen.pause()
