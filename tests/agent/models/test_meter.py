"""The board's count against the scripted model's own bill."""

import gzip
import json
import os
import signal
import socket
import threading
from dataclasses import replace

import pytest

from crewboard import Board
from crewboard.agent.models import client, reply_usage
from crewboard.domain.spend import Spend
from crewboard.profiles.models import ModelChoice
from crewboard.runs import reporting
from tests.agent.wire import anthropic_reply
from tests.support.cli import until
from tests.support.model import (
    TIMEOUTS,
    call,
    complete_at_once,
    cut_off,
    error,
    events,
    failing_midway,
    garbled,
    raw,
    relay_timeout,
    say,
)
from tests.support.ollama import as_ollama

DONE = call("kanban_complete", summary="ok")
WORDS = say("many words " * 1000)
PIECE = "word " * 600  # estimated at 1,000 tokens


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr("crewboard.board.outages._pause", lambda *_: 0)


def counted(board):
    spend = board.stats().spend
    return spend.requests, spend.tokens


def in_turn(server, *replies):
    left = iter(replies)
    server.script = lambda request: next(left)


def compressed(whole):
    return replace(whole, body=gzip.compress(whole.body), headers={**whole.headers, "Content-Encoding": "gzip"})


def with_usage(usage):
    def spoil(whole):
        return replace(whole, body=json.dumps({**json.loads(whole.body), "usage": usage}).encode())

    return replace(DONE, spoil=spoil, plain=True)


@pytest.mark.parametrize("reply", [replace(WORDS, finish="error"), garbled(WORDS), cut_off(WORDS, share=0.0001)])
def test_unusable_reply_is_counted_as_it_reports(reply, agent, server):
    in_turn(server, reply.using(5000, 700), DONE)
    agent.run()
    assert server.requests[0].billed == 5700
    assert counted(agent.board) == server.bill


@pytest.mark.parametrize(
    "reply", [replace(WORDS, finish="error"), cut_off(WORDS, share=0.1)], ids=["reported", "estimated"]
)
def test_budget_stops_a_card_whose_replies_all_break_off(reply, agent, server):
    task = agent.run(reply, card=agent.card(budget="20k")).task
    assert task.status == "blocked" and "its budget" in task.block_reason
    requests, tokens = server.bill
    assert counted(agent.board)[0] == requests
    assert tokens == pytest.approx(20_000, abs=server.requests[0].billed)


def test_broken_replies_count_against_run_requests(agent, server):
    agent.board.config_set("run_requests", "3")
    assert "run_requests" in agent.run(cut_off(DONE)).task.block_reason
    assert len(server.requests) == 3


def test_stream_that_breaks_off_counts_its_prompt_and_the_text_that_came(agent, server):
    def script(request):
        whole = anthropic_reply(request, {"type": "text", "text": "word " * 600})
        return replace(whole, body=whole.body[: whole.body.index(b"event: message_delta")])

    server.script = script
    agent.choice = ModelChoice("anthropic", "claude-sonnet-4-6", server.url)
    agent.board.config_set("run_requests", "1")
    spend = agent.run().spend
    assert (spend.requests, spend.input_tokens, spend.output_tokens) == (1, 1500, 1000)
    assert spend.cost_usd == pytest.approx(0.0195)


def chunk(text, output=None, thinking=0):
    event = {"choices": [{"delta": {"content": text}}]}
    if output is not None:
        event["usage"] = {"prompt_tokens": 700, "completion_tokens": output, "total_tokens": 700 + output + thinking}
    return event


def one_request(agent, provider, script):
    agent.model.script = script
    agent.choice = ModelChoice(provider, "scripted", agent.model.url)
    agent.board.config_set("run_requests", "1")
    return agent.run().spend


@pytest.mark.parametrize(
    ("chunks", "output"),
    [
        ([chunk("", 1), chunk(PIECE), chunk(PIECE)], 2000),
        ([chunk("", 1), chunk(PIECE), chunk(PIECE), "[DONE]"], 2010),
        ([chunk(PIECE, 1), chunk(PIECE, 1)], 2000),
        ([chunk(PIECE, 0), chunk(PIECE, 0), chunk("", 0)], 2000),
        ([chunk("", 1, thinking=5000), chunk(PIECE), chunk(PIECE)], 7000),
        ([chunk(PIECE, 600), chunk(PIECE, 1200)], 1200),
    ],
    ids=["first only", "first only, and ended", "repeated", "prompt only", "after thinking", "running"],
)
def test_text_that_a_streams_usage_does_not_cover_is_estimated(chunks, output, agent):
    spend = one_request(agent, "gemini", lambda _: events(*chunks))
    assert (spend.requests, spend.input_tokens, spend.output_tokens) == (1, 700, output)


def test_early_usage_in_the_responses_format_does_not_hide_later_text(agent):
    usage = {"input_tokens": 700, "output_tokens": 1, "total_tokens": 701}
    created = {"type": "response.created", "response": {"usage": usage}}
    text = {"type": "response.output_text.delta", "delta": PIECE}
    spend = one_request(agent, "openai", lambda _: events(created, text))
    assert (spend.input_tokens, spend.output_tokens) == (700, 1000)


def test_ollama_reply_that_breaks_off_counts_the_text_that_came(agent):
    line = json.dumps({"message": {"content": PIECE}, "done": False})
    spend = one_request(agent, "ollama", as_ollama(lambda _: raw(f"{line}\n".encode())))
    assert (spend.requests, spend.output_tokens) == (1, 1000)


@pytest.mark.parametrize("provider", ["compatible", "ollama-cloud", "deepseek"])
def test_thinking_that_is_reported_only_in_the_total_is_counted(provider, agent, server):
    agent.choice = ModelChoice(provider, "scripted", server.url)
    spend = agent.run(replace(DONE.using(700, 20), thinking=9000)).spend
    assert (spend.input_tokens, spend.output_tokens) == (700, 9020)


def test_usage_that_gives_only_a_total_is_counted(agent):
    assert agent.run(with_usage({"total_tokens": 30_000})).spend.tokens == 30_000


@pytest.mark.filterwarnings("ignore:Failed to extract usage")
@pytest.mark.parametrize("prompt_tokens", [None, -5_000_000, 10**30])
def test_count_that_is_missing_or_absurd_is_estimated(prompt_tokens, agent, server):
    shown = agent.run(with_usage({"prompt_tokens": prompt_tokens, "completion_tokens": 20}))
    assert (shown.task.result, shown.spend.output_tokens) == ("ok", 20)
    assert shown.spend.input_tokens == pytest.approx(server.requests[0].size / 4, rel=0.5)


@pytest.mark.parametrize(
    "refusal", [error(500, "down"), error(522, "no connection"), error(400, "no"), raw(b'{"error": {"code": 429}}')]
)
def test_refused_request_costs_nothing(refusal, agent, server):
    in_turn(server, refusal, DONE)
    agent.run()
    assert counted(agent.board)[0] == len(server.requests) - 1


@pytest.mark.parametrize(
    "timeout",
    [*map(relay_timeout, TIMEOUTS), failing_midway(say(""), 504, "Timed out"), raw(b'{"error": {"code": 504}}')],
    ids=[*map(str, TIMEOUTS), "in a stream", "in HTTP 200"],
)
def test_request_that_a_relay_gave_up_on_counts_its_prompt(timeout, agent, server):
    in_turn(server, call("list_files").using(9000, 10), timeout, DONE.using(700, 20))
    spend = agent.run().spend
    assert spend.requests == 3
    assert (spend.input_tokens, spend.output_tokens) == (pytest.approx(18_710, abs=50), 30)


def test_request_that_finds_no_server_costs_nothing(agent, monkeypatch):
    monkeypatch.setattr("crewboard.board.outages._pause", lambda *_: 600)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        agent.choice = ModelChoice("compatible", "local", f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")
        assert agent.run().runs[0].outcome == "rate_limited"
    assert counted(agent.board) == (0, 0)


def test_request_that_times_out_is_counted_from_the_last_reported_size(agent, server, monkeypatch):
    over = threading.Event()
    server.script = lambda request: over.wait(30) and DONE if request.turns else call("list_files").using(9000, 10)
    monkeypatch.setattr(client, "_LOCAL_IDLE_SECONDS", 2)
    agent.board.config_set("run_requests", "2")
    spend = agent.run().spend
    over.set()
    assert (spend.requests, spend.tokens) == (2, pytest.approx(18_020, abs=50))


def test_request_whose_worker_is_killed_is_counted(kanban, board, model):
    killed = threading.Event()
    model.script = lambda request: killed.wait(60) and complete_at_once(request)
    board.profiles_create("worker", input_usd=1)
    kanban.gateway()
    card = board.create("a card", assignee="worker", max_retries=1)
    sent = model.wait_for(1)
    os.kill(board.runs(card.id)[0].worker_pid, signal.SIGKILL)
    until(lambda: board.runs(card.id)[0].ended_at)
    killed.set()
    spend = board.stats().spend
    assert (spend.requests, spend.tokens) == (1, pytest.approx(sent.size / 4, rel=0.5))
    assert spend.cost_usd == pytest.approx(spend.tokens / 1e6)


def test_reply_that_comes_after_its_run_has_ended_is_counted_once(agent):
    task = agent.board.claim(agent.card())
    with Board(run_id=task.current_run_id) as worker:
        reporting.begin_request(worker, "small", Spend(1, 900, 0, 0.25))
        agent.board.cancel(task.id)
        assert agent.board.stats().spend == Spend(1, 900, 0, 0.25)
        reporting.record_request(worker, "small", Spend(1, 1000, 50, 0.75))
    assert agent.board.stats().spend == Spend(1, 1000, 50, 0.75)


def test_notes_sub_agents_and_verdicts_are_counted_when_their_replies_break(agent, server):
    agent.board.profiles_edit("writer", context_tokens=12_000, toolsets="files,delegate")
    step = call("list_files")
    full = call("delegate_task", goal="count the sheep").using(11_000, 10)
    broken = replace(WORDS, finish="error")
    verdict = say('{"summary": "ok", "status": "done"}')
    in_turn(server, step, full, broken, say("12"), broken, say("notes"), say("It is 12."), broken, verdict)
    assert agent.run().task.status == "done"
    assert len(server.requests) == 9
    assert counted(agent.board) == server.bill


@pytest.mark.parametrize("packed", [False, True])
def test_reply_over_the_size_limit_is_refused_and_counted(packed, agent):
    shown = agent.run(replace(say("x" * 3 * reply_usage.REPLY_MB * 2**20), spoil=compressed if packed else None))
    assert shown.runs[0].outcome == "failed" and "over the limit of 4 MB" in shown.runs[0].error
    assert (shown.spend.requests, shown.spend.output_tokens) == (1, pytest.approx(1_600_000, rel=0.2))


def test_compressed_reply_is_read(agent):
    assert agent.run(replace(DONE.using(700, 20), spoil=compressed)).spend.tokens == 720


@pytest.mark.parametrize("provider", ["openai", "anthropic", "compatible"])
@pytest.mark.parametrize(
    "reply",
    [
        raw(b"not packed", headers={"Content-Encoding": "gzip"}),
        raw(b'{"id": "\xff\xfe'),
        replace(raw(b"data: {}" * 100, headers={"Content-Type": "text/event-stream"}), missing=50),
        raw(b":" * 2**21, headers={"Content-Type": "text/event-stream"}),
    ],
    ids=["bad gzip", "bad UTF-8", "cut stream", "endless stream"],
)
def test_bytes_that_are_no_reply_are_counted_and_crash_nothing(provider, reply, agent, monkeypatch):
    monkeypatch.setattr(reply_usage, "STREAM_MB", 1)
    agent.choice = ModelChoice(provider, "scripted", agent.model.url)
    agent.board.config_set("run_requests", "1")
    agent.model.script = lambda request: reply
    shown = agent.run()
    assert shown.runs[0].outcome in ("failed", "limited")
    assert shown.spend.requests == 1
