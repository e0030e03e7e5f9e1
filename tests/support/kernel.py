"""Fixtures for the kernel's tests, in which the test itself plays dispatcher, supervisor and worker."""

import json
import shutil

import pytest

from crewboard import Board, Outcome
from crewboard.board import runs, transcripts, transitions
from crewboard.domain import clock
from crewboard.domain.records import Verdict
from crewboard.domain.states import BlockKind
from crewboard.runs import finalize


@pytest.fixture(params=["sqlite", "postgres"])
def board(request, home):
    """A board on each database, with the agent profile "writer"."""
    if request.param == "postgres":
        request.getfixturevalue("postgres_url")
    (home / "profiles/writer").mkdir(parents=True)
    (home / "profiles/writer/profile.toml").write_text('model = "ollama:small"\n')
    with Board() as opened:
        yield opened


on_sqlite = pytest.mark.parametrize("board", ["sqlite"], indirect=True)


@pytest.fixture
def no_writer(board):
    """Remove the agent profile, for which a gateway would spend a second on warming up."""
    shutil.rmtree(board.home.profiles / "writer")


@pytest.fixture
def start(board):
    """Claim a card, and return the board as its worker sees it."""
    workers = []

    def claim(task):
        workers.append(Board(run_id=board.claim(task.id).current_run_id))
        return workers[-1]

    yield claim
    for worker in workers:
        worker.close()


@pytest.fixture
def advance(monkeypatch):
    """Stop the clock. The result moves it on by so many seconds."""
    now = [1_900_000_000.0]
    monkeypatch.setattr(clock, "now", lambda: now[0])
    monkeypatch.setattr("crewboard.store.postgres.Postgres.now", lambda _: now[0])
    return lambda seconds: now.append(now.pop() + seconds)


def card(actor, title="work", *parents, **options):
    return actor.create(title, parents=[parent.id for parent in parents], **{"assignee": "writer", **options})


def ask(board, task, question, kind=BlockKind.QUESTION):
    """Block the card as its worker or the board would. A person's `block` is a hold."""
    with board.write() as tx:
        transitions.block(tx, board.card(tx, task.id), kind, question)


def latest(board, task):
    return board.fresh([task])[0]


def statuses(board, *cards):
    return " ".join(task.status for task in board.fresh(cards))


def kinds(board, task):
    return [event.kind for event in board.show(task.id).events]


def end(worker, outcome=Outcome.CRASHED, error="it broke"):
    finalize.finish(worker, worker.run_id, Verdict(outcome, error=error))


def long_run(board, task, words, messages=30, end=True):
    """A run by hand, with a transcript and a log that repeat `words`. With 30 messages it is long enough to pack."""
    board.claim(task.id)
    texts = [f"{number}: {words} 字\n" * 100 for number in range(messages)]
    with board.write() as tx:
        run = runs.of(tx, task.id)[-1]
        transcripts.append(tx, run, [json.dumps(text) for text in texts])
    log = board.home.log(board.board, task.id, run.id)
    log.parent.mkdir(exist_ok=True)
    log.write_text("".join(texts))
    if end:
        board.complete(task.id)
    return run
