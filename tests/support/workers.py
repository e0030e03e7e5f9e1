"""Watching command workers from a test."""

from contextlib import suppress

import psutil

from tests.support.cli import until

# It writes its pid, and then waits until the test lets it go.
HELD = "echo $$ > pid-$KANBAN_RUN; until [ -e go ]; do sleep 0.02; done; echo finished"


def alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def workspace(board, card):
    return board.home.workspaces(board.board) / card.id


def now(board, card):
    return board.fresh([card])[0]


def reaches(board, card, status):
    until(lambda: now(board, card).status == status, f"{card.title} to be {status}")
    return now(board, card)


def outcomes(board, card):
    return [run.outcome for run in board.runs(card.id)]


def pid_in(file):
    return int(until(lambda: file.exists() and file.read_text().strip(), file.name))


def working(board, card, attempt=1):
    """The card's run and its command's pid, once a `HELD` command has started."""
    run = until(lambda: board.runs(card.id)[attempt - 1 :], f"attempt {attempt}")[0]
    return run, pid_in(workspace(board, card) / f"pid-{run.id}")


def release(board, card):
    (workspace(board, card) / "go").touch()
    return reaches(board, card, "done")


def fork_servers(gateway):
    return [child for child in psutil.Process(gateway.pid).children() if alive(child.pid)]
