"""Setting the demo up, and following it."""

import json
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from crewboard.access.session import Session
from crewboard.api import Board
from crewboard.cli.demo import crew
from crewboard.cli.demo.measures import files_in
from crewboard.domain.errors import Conflict, Invalid
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Event, Task
from crewboard.domain.states import BlockKind
from crewboard.gateway.embedded_dispatcher import EmbeddedDispatcher
from crewboard.profiles import profile
from crewboard.rendering.events import detail, tone
from crewboard.rendering.style import line
from crewboard.rendering.terminal import style_for

BOARD = "demo"
_PACKAGES = ("asyncio", "email", "json", "logging", "xml")
_SHOWN = (
    EventKind.SPAWNED,
    EventKind.COMPLETED,
    EventKind.BLOCKED,
    EventKind.FAILED,
    EventKind.CRASHED,
    EventKind.TIMED_OUT,
    EventKind.CANCELLED,
    EventKind.ARCHIVED,
)
Share = dict[str, str | int]


def run(session: Session, folder: str | None) -> str:
    shares = _shares_of(Path(folder).expanduser().resolve()) if folder else _standard_library()
    session.catalog.create(BOARD)
    with Board(BOARD, home=session.home) as board:
        _create_profiles(board)
        board.resume()
        earlier = [task.id for task in board.list() if task.created_by == BOARD]
        if earlier:
            board.archive(earlier)
        print("These workers are small programs, not models: the demo needs no key and no network.\n", flush=True)
        events = board.watch(kinds=_SHOWN)
        report = _create_tasks(board, shares)
        with EmbeddedDispatcher(board):
            _follow(board, report, events)
        path = board.attachments(report.id)[-1].path
    kanban = "kanban" if shutil.which("kanban") == sys.argv[0] else shlex.quote(sys.argv[0])
    return (
        f"\nThe report: {path}\n"
        f"The board:  {kanban} --board {BOARD} dashboard\n\n"
        "To run a real agent:\n"
        f"  {kanban} setup && {kanban} profiles create writer && "
        f'{kanban} create "Write a haiku" --assignee writer && {kanban} dispatch'
    )


def _standard_library() -> list[Share]:
    folders = {name: Path(sysconfig.get_path("stdlib"), name) for name in _PACKAGES}
    return [{"name": n, "folder": str(path), "start": 0, "stop": len(files_in(path))} for n, path in folders.items()]


def _shares_of(folder: Path) -> list[Share]:
    if not folder.is_dir():
        raise Invalid(f"{folder} is not a folder.")
    files = [str(path.relative_to(folder)) for path in files_in(folder)]
    if not files:
        raise Invalid(f"{folder} has no files to examine.")
    cuts = sorted({len(files) * part // len(_PACKAGES) for part in range(len(_PACKAGES) + 1)})
    return [
        {
            "name": " to ".join(dict.fromkeys([files[a][-60:], files[b - 1][-60:]])),
            "folder": str(folder),
            "start": a,
            "stop": b,
        }
        for a, b in pairwise(cuts)
    ]


def _create_profiles(board: Board) -> None:
    for name, role in crew.ROLES.items():
        save = board.profiles_edit if f"demo-{name}" in profile.names(board.home) else board.profiles_create
        command = shlex.join([sys.executable, "-P", "-m", crew.__name__, name])
        save(f"demo-{name}", command=command, description=role.__doc__, boards=BOARD)


def _create_tasks(board: Board, shares: list[Share]) -> Task:
    def card(title: str, role: str, body: str = "", parents: Sequence[Task] = ()) -> Task:
        return board.create(
            title, body=body, assignee=f"demo-{role}", parents=[p.id for p in parents], created_by=BOARD
        )

    parts = [card(f"Examine {share['name']}", "examiner", json.dumps(share)) for share in shares]
    return card("Write the report", "reporter", parents=[*parts, card("Choose the order", "asker", parents=parts)])


def _follow(board: Board, report: Task, events: Iterable[Event]) -> None:
    titles = {task.id: line(task.title) for task in board.list() if task.created_by == BOARD}
    for event in events:
        if event.task_id not in titles:
            continue
        if event.kind == EventKind.BLOCKED and event.payload["kind"] == BlockKind.QUESTION:
            _tell(event, titles[event.task_id], "asks you")
            answer = _ask(event.payload["reason"])
            with suppress(Conflict):  # it was answered elsewhere meanwhile
                board.answer(event.task_id, answer)
        elif event.kind == EventKind.SPAWNED:
            _tell(event, titles[event.task_id], "started")
        else:
            _tell(event, f"{titles[event.task_id]}: {detail(event)}".removesuffix(": "), event.kind)
            if event.kind == EventKind.COMPLETED and event.task_id == report.id:
                return
            if event.kind in (EventKind.BLOCKED, EventKind.CANCELLED, EventKind.ARCHIVED):
                raise Conflict(f"The demo cannot finish: see `kanban --board {BOARD} show {event.task_id}`.")


def _tell(event: Event, text: str, word: str) -> None:
    style = style_for()
    print(f"{style(event.task_id or '', 'faint')}  {style(f'{word:9}', tone(event.kind))}  {text}", flush=True)


def _ask(question: str) -> str:
    print(f"\n{question} [{crew.DEFAULT_ORDER}] ", end="", flush=True)
    if not sys.stdin.isatty():
        print("(no terminal, so the default is taken)\n")
        return crew.DEFAULT_ORDER
    answer = sys.stdin.readline().strip()
    print()
    return answer or crew.DEFAULT_ORDER
