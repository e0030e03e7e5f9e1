"""What has arrived of a reply is counted, however its run ends."""

import os
import signal
import threading

import pytest

from crewboard import Board
from crewboard.agent.models import open_request
from crewboard.board import model_requests
from crewboard.domain.errors import StorageError
from crewboard.domain.spend import Spend
from crewboard.runs import reporting
from tests.support.cli import until
from tests.support.model import call, paced, say

DONE = call("kanban_complete", summary="ok")
LONG = say("word " * 6000)  # estimated at 10,000 tokens


def stalling(reply, wait):
    """All of the reply's text comes, and its end comes when `wait` has returned."""
    return paced(reply, lambda event: b'"finish_reason": "' in event and wait())


def open_output(board, card):
    """The output tokens that would be counted if the card's run ended now."""
    runs = board.runs(card.id)
    with board.read() as tx:
        estimates = [model_requests.open_estimate(tx, run) for run in runs]
    return sum(estimate.output_tokens for estimate in estimates if estimate)


@pytest.fixture
def max_runtime():
    return None


@pytest.fixture
def stalled(kanban, board, model, max_runtime):
    """A card whose worker has received a long text, and waits for the reply's end."""
    over = threading.Event()
    model.script = lambda request: stalling(LONG, lambda: over.wait(60))
    board.profiles_create("worker", input_usd=1, output_usd=5)
    kanban.gateway()
    card = board.create("a card", assignee="worker", budget="10k", max_runtime=max_runtime)
    until(lambda: open_output(board, card) > 9500, "the text to be noted")
    yield card
    over.set()


@pytest.fixture
def notes(monkeypatch):
    """The estimates that the agent stores. It looks at a reply without a pause."""
    monkeypatch.setattr(open_request, "_LOOK_SECONDS", 0.001)
    stored = []
    begin = reporting.begin_request

    def watched(session, model, estimate):
        begin(session, model, estimate)
        stored.append(estimate)

    monkeypatch.setattr(reporting, "begin_request", watched)
    return stored


def test_text_of_a_cancelled_run_is_counted_and_priced_as_output(stalled, board):
    board.cancel(stalled.id)
    until(lambda: board.runs(stalled.id)[0].ended_at)
    spend = board.stats().spend
    assert (spend.requests, spend.output_tokens) == (1, pytest.approx(10_000, abs=500))
    assert spend.cost_usd == pytest.approx((spend.input_tokens + 5 * spend.output_tokens) / 1e6)


def test_text_of_a_killed_worker_spends_the_budget(stalled, board, model):
    os.kill(board.runs(stalled.id)[0].worker_pid, signal.SIGKILL)
    until(lambda: board.show(stalled.id).task.status == "blocked")
    assert "its budget" in board.show(stalled.id).task.block_reason
    assert len(model.requests) == 1


@pytest.mark.parametrize("max_runtime", ["10s"])
def test_text_of_a_run_that_times_out_spends_the_budget(stalled, board, model):
    until(lambda: board.show(stalled.id).task.status == "blocked")
    shown = board.show(stalled.id)
    assert shown.runs[0].outcome == "timed_out"
    assert "its budget" in shown.task.block_reason
    assert len(model.requests) == 1


def test_reply_that_was_noted_and_then_ends_counts_what_it_reports(agent, notes):
    reply = stalling((LONG + DONE).using(700, 6000), lambda: until(lambda: notes[-1].output_tokens > 9500))
    assert agent.run(reply).spend == Spend(1, 700, 6000, unpriced_tokens=6700)


def test_reply_that_goes_on_after_a_cancel_counts_what_it_reports(agent, notes):
    card = agent.card()

    def cancel_once_noted():
        until(lambda: notes[-1].output_tokens > 9500)
        agent.board.cancel(card)

    shown = agent.run(stalling(LONG.using(700, 6000), cancel_once_noted), card=card)
    assert shown.task.status == "archived"
    assert shown.spend == Spend(1, 700, 6000, unpriced_tokens=6700)


def test_reply_that_ends_after_its_run_counts_what_it_reports(agent):
    task = agent.board.claim(agent.card())
    with Board(run_id=task.current_run_id) as worker:
        reporting.begin_request(worker, "small", Spend(1, 900, 4000, 0.75))
        agent.board.cancel(task.id)
        assert agent.board.stats().spend == Spend(1, 900, 4000, 0.75)
        reporting.record_request(worker, "small", Spend(1, 800, 3000, 0.5))
    assert agent.board.stats().spend == Spend(1, 800, 3000, 0.5)


def test_short_reply_is_noted_only_before_it_is_sent(agent, notes, monkeypatch):
    looks = threading.Semaphore(0)
    look = open_request.OpenRequest._look

    def counted_look(request):
        look(request)
        looks.release()

    monkeypatch.setattr(open_request.OpenRequest, "_look", counted_look)
    reply = paced(say("word " * 100) + DONE, lambda _: looks.acquire(timeout=30))
    assert agent.run(reply).task.status == "done"
    assert len(notes) == 1


def test_note_that_cannot_be_stored_is_tried_again_and_spoils_no_reply(agent, notes, monkeypatch):
    store = reporting.begin_request
    failures = [StorageError("The board is locked.")]

    def failing_once(session, model, estimate):
        if estimate.output_tokens and failures:
            raise failures.pop()
        store(session, model, estimate)

    monkeypatch.setattr(reporting, "begin_request", failing_once)
    reply = stalling(LONG + DONE, lambda: until(lambda: notes[-1].output_tokens))
    assert agent.run(reply).task.status == "done"
    assert (failures, len(agent.model.requests)) == ([], 1)
