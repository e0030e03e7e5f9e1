"""Replies as real servers send them: in pieces, slowly, or with an error inside HTTP 200."""

import asyncio
import json
import threading
from dataclasses import replace

import pytest
from pydantic_ai.exceptions import ModelConnectionError
from pydantic_ai.messages import ModelRequest
from pydantic_ai.models import ModelRequestParameters

from crewboard.agent.models import client
from crewboard.agent.models.errors import Fault, ProviderError
from crewboard.profiles.models import ModelChoice
from tests.agent.wire import anthropic_call, anthropic_reply, responses_reply
from tests.support.cli import until
from tests.support.model import (
    base_resp,
    busy,
    call,
    cut_off,
    error,
    events,
    failing_midway,
    paced,
    raw,
    relay_timeout,
    say,
)

DONE = call("kanban_complete", summary="ok")
TEXT = "The tide turns at noon, 潮水 and all."
KEEPALIVE = b": keep-alive\n\n"


def ask(server, provider="compatible", times=1, **options):
    async def converse():
        async with client.connect(ModelChoice(provider, "any/model", server.url), "key", **options) as connection:
            for _ in range(times):
                response = await connection.request([ModelRequest.user_text_prompt("hi")], ModelRequestParameters())
            return response

    return asyncio.run(converse())


def in_any_format(request):
    if "/messages" in request.path:
        return anthropic_reply(request, {"type": "text", "text": TEXT})
    if "/responses" in request.path:
        content = [{"type": "output_text", "text": TEXT, "annotations": []}]
        return responses_reply(request, {"type": "message", "id": "1", "role": "assistant", "content": content})
    return say(TEXT)


def deltas(*pieces, finish="stop"):
    chunks = [{"choices": [{"delta": piece}]} for piece in pieces]
    return events(*chunks, {"choices": [{"delta": {}, "finish_reason": finish}]})


def piece_of_call(arguments, name=None, **fields):
    return {"tool_calls": [{**fields, "function": {"name": name, "arguments": arguments}}]}


@pytest.mark.parametrize("provider", ["compatible", "deepseek", "openrouter", "openai", "anthropic"])
def test_every_format_is_streamed_and_its_text_passed_on(provider, server):
    server.script = in_any_format
    pieces = []
    assert ask(server, provider, on_text=pieces.append).text == TEXT
    assert "".join(pieces) == TEXT
    assert server.requests[0].body["stream"] is True


@pytest.mark.parametrize("provider", ["compatible", "openai", "anthropic"])
def test_server_that_ignores_stream_works(provider, server):
    def script(request):
        del request.body["stream"]
        return in_any_format(request)

    server.script = script
    assert ask(server, provider).text == TEXT


def test_plain_reply_in_anthropics_format_keeps_its_call_and_usage(server):
    def script(request):
        del request.body["stream"]
        return anthropic_reply(request, anthropic_call("look", at="sea"))

    server.script = script
    response = ask(server, "anthropic")
    assert response.tool_calls[0].args_as_dict() == {"at": "sea"}
    assert (response.usage.input_tokens, response.usage.output_tokens) == (1500, 100)


@pytest.mark.parametrize(("refused", "requests"), [("stream_options", 3), ("stream", 4)])
def test_option_that_a_server_refuses_is_left_out_from_then_on(refused, requests, server):
    server.script = lambda request: error(400, f"Unknown field: {refused}") if request.body.get(refused) else say(TEXT)
    assert ask(server, times=2).text == TEXT
    assert len(server.requests) == requests


def test_refusal_from_upstream_is_not_taken_for_one_of_streaming(server):
    server.script = lambda request: error(400, "upstream said no")
    with pytest.raises(ProviderError, match="upstream said no"):
        ask(server)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda whole: replace(whole, body=whole.body.replace(b"\n", b"\r\n")),
        lambda whole: replace(whole, body=b"\xef\xbb\xbf" + whole.body.replace(b"data: ", b"data:")),
        lambda whole: replace(whole, body=whole.body.removesuffix(b"\n\ndata: [DONE]\n\n")),
        lambda whole: replace(whole, body=whole.body.replace(b'"stop"', b"null")),
        lambda whole: replace(whole, body=whole.body.replace(b'"stop"', b'"eos"')),
        lambda whole: replace(whole, headers={}),
    ],
    ids=["CRLF", "BOM", "no DONE", "no ending", "unknown ending", "labelled as JSON"],
)
def test_loose_stream_is_read(spoil, server):
    server.script = lambda request: replace(say(TEXT).using(70, 9), spoil=spoil)
    response = ask(server)
    assert (response.text, response.usage.output_tokens) == (TEXT, 9)


@pytest.mark.parametrize(
    "pieces",
    [
        [
            ('{"n"', "a", {"index": 0}),
            ("", "b", {"index": 1}),
            (": 1}", None, {"index": 0}),
            ("{}", None, {"index": 1}),
        ],
        [('{"n": 1}', "a", {"index": 0, "id": ""}), ("{}", "b", {"index": 0, "id": ""})],
        [('{"n"', "a", {"id": "x"}), (": 1}", "a", {"id": "x"}), ("{}", "b", {"id": "y"})],
        [({"n": 1}, "a", {"index": 0}), ({}, "b", {"index": 1})],
    ],
    ids=["interleaved", "one index", "no index, repeated name", "objects"],
)
def test_calls_are_put_together_from_their_pieces(pieces, server):
    server.script = lambda request: deltas(*(piece_of_call(text, name, **fields) for text, name, fields in pieces))
    assert [(one.tool_name, one.args_as_dict()) for one in ask(server).tool_calls] == [("a", {"n": 1}), ("b", {})]


def test_thinking_blocks_in_content_are_not_text(server):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}
    server.script = lambda request: deltas({"content": [thinking]}, {"content": "Noon."})
    response = ask(server)
    assert (response.thinking, response.text) == ("hm", "Noon.")


def test_signed_reasoning_is_joined_into_one_block(server):
    block = {"type": "reasoning.text", "index": 0, "format": "anthropic-claude-v1"}
    parts = [{"text": "let me "}, {"text": "look"}, {"signature": "signed"}]
    stream = deltas(*({"reasoning_details": [block | part]} for part in parts), {"content": "Noon."})
    server.script = lambda request: replace(stream, body=events({"provider": "Anthropic"}).body + stream.body)
    thinking, _ = ask(server, "openrouter").parts
    assert (thinking.content, thinking.signature) == ("let me look", "signed")


@pytest.mark.parametrize(
    ("reply", "status", "code", "words", "billed"),
    [
        (lambda request: busy(request, "Unable to start processing"), 200, None, "Unable to start", False),
        (lambda _: raw(b'\n\n{"error": {"message": "Server busy"}}'), 200, None, "Server busy", False),
        (lambda _: failing_midway(say(TEXT), 502, "Provider disconnected"), 502, 502, "disconnected", True),
        (lambda _: failing_midway(say(""), "server_error", "Overloaded"), 200, "server_error", "Overloaded", False),
        (lambda _: base_resp(1008, "insufficient balance"), 200, 1008, "insufficient balance", False),
        (lambda _: replace(say(TEXT), finish="network_error"), 200, "network_error", "network_error", True),
        (lambda _: replace(say(TEXT), finish="sensitive", plain=True), 200, "sensitive", "sensitive", True),
    ],
)
def test_error_inside_http_200_has_its_status_code_and_words(reply, status, code, words, billed, server):
    server.script = reply

    async def converse():
        async with client.connect(ModelChoice("compatible", "m", server.url), None) as connection:
            with pytest.raises(ProviderError, match=words) as raised:
                await connection.request([ModelRequest.user_text_prompt("hi")], ModelRequestParameters())
            return raised.value.__cause__, connection.receipt

    cause, receipt = asyncio.run(converse())
    assert (cause.status_code, cause.body["code"], receipt.billed) == (status, code, billed)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_error_event_in_the_other_formats_has_its_words(provider, server):
    server.script = lambda request: events({"type": "error", "error": {"type": "overloaded", "message": "Too many"}})
    with pytest.raises(ProviderError, match="Too many") as raised:
        ask(server, provider)
    assert raised.value.fault is Fault.OUTAGE


@pytest.mark.parametrize(
    "reply",
    [busy, lambda request: replace(busy(request), missing=1), lambda _: relay_timeout(), lambda _: cut_off(say(TEXT))],
    ids=["busy", "busy and cut", "524", "cut"],
)
def test_reply_that_never_came_is_asked_for_again_and_counted_as_billed(reply, agent, server, monkeypatch):
    monkeypatch.setattr("crewboard.board.outages._pause", lambda *_: 0)
    server.script = lambda request: DONE if server.requests[1:] else reply(request)
    shown = agent.run()
    assert [run.outcome for run in shown.runs] == ["completed"]
    assert shown.spend.requests == server.bill[0]


@pytest.mark.parametrize("filler", [KEEPALIVE, b"\n\n", events({"choices": [{"delta": {"content": ""}}]}).body])
def test_keepalives_do_not_hold_a_request_for_ever(filler, server):
    over = threading.Event()
    server.script = lambda request: replace(events(), body=filler * 5000, pace=lambda _: over.wait(0.02))
    with pytest.raises(ProviderError, match="model_idle_seconds") as raised:
        ask(server, seconds=0.2)
    over.set()
    assert isinstance(raised.value.__cause__, ModelConnectionError)


def test_reply_may_take_longer_than_the_idle_limit_while_it_grows(server):
    server.script = lambda request: paced(say("word " * 100), lambda _: threading.Event().wait(0.025))
    assert ask(server, seconds=1).text == "word " * 100


def test_stream_that_stays_open_after_its_end_is_not_waited_for(server):
    over = threading.Event()

    def stay_open(whole):
        return replace(whole, body=whole.body + KEEPALIVE, pace=lambda event: event == KEEPALIVE and over.wait(60))

    server.script = lambda request: replace(say(TEXT), spoil=stay_open)
    assert ask(server, seconds=30).text == TEXT
    over.set()


def test_text_shows_in_the_log_as_it_comes_with_a_split_secret_masked(kanban, board, model):
    secret = "sk-live-0123456789abcdefghij"
    board.config_set("OTHER_API_KEY", secret)
    board.profiles_create("worker")
    seen = threading.Event()
    pieces = ["The key is sk-live-01", "23456789abc", "defghij, I think.", " That is all, folks"]
    finish = piece_of_call(json.dumps({"summary": "ok"}), "kanban_complete")
    stream = deltas(*({"content": piece} for piece in pieces), finish)
    model.script = lambda request: replace(stream, pace=lambda event: b"23456789abc" in event and seen.wait(60))
    kanban.gateway()
    card = board.create("a card", assignee="worker")
    model.wait_for(1)
    until(lambda: "".join(board.log(card.id)).endswith("writes] The key is "))
    seen.set()
    until(lambda: board.show(card.id).task.status == "done")
    log = "".join(board.log(card.id))
    assert "writes] The key is [secret], I think. That is all, folks\n[" in log
    assert log.count("That is all") == 1
