"""Whatever a model replies, the scripted server, which is a strict one, accepts every later request."""

from dataclasses import replace

import pytest

from crewboard.agent.models import history
from tests.support.model import call, raw_call, say

DONE = call("kanban_complete", summary="ok")
WRITE = call("write_file", path="a.txt", content="apples")
TWO = WRITE + call("list_files")
VERDICT = say('{"summary": "ok", "status": "done"}')


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("ids", [("a", "a"), (None, ""), ("functions.write_file:0", "x" * 90), (7, "海")])
def test_calls_get_ids_that_are_valid_and_their_own(ids, plain, agent, server):
    reply = replace(TWO, ids=ids, plain=plain)
    assert agent.run(reply, reply, DONE).task.result == "ok"
    written, listed = server.requests[1].results
    assert "a.txt" in listed and written != listed
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (raw_call("list_files", '{"path": '), "not a JSON object"),
        (raw_call("list_files", "[]"), "not a JSON object"),
        (raw_call("", "{}"), "There is no tool"),
        (raw_call(None, "{}"), "There is no tool"),
        (raw_call("list_files<|channel|>commentary" * 3, "{}"), "There is no tool"),
    ],
)
def test_call_that_cannot_be_run_is_refused_and_the_run_goes_on(reply, told, agent, server):
    assert agent.run(reply, DONE).task.result == "ok"
    assert told in server.requests[1].results[0]


@pytest.mark.parametrize("reply", [say(""), say("\n\n"), replace(say(""), extra={"reasoning_content": "hm"})])
def test_empty_reply_keeps_its_turn(reply, agent, server):
    assert agent.run(reply, VERDICT).task.result == "ok"
    assert [message["role"] for message in server.requests[1].messages[-3:]] == ["user", "assistant", "user"]


def test_transcript_that_was_saved_unrepaired_is_resumed_again_and_again(agent, server, monkeypatch):
    card = agent.card()
    spoiled = replace(TWO + raw_call("no such", "{}"), ids=("a", "a", "b:1"))
    agent.board.config_set("run_requests", "1")
    with monkeypatch.context() as earlier:
        earlier.setattr(history, "repair_reply", lambda *_: None)
        agent.run(spoiled, card=card)
    for reply in (replace(WRITE, ids=("a",)), DONE):
        agent.board.unblock(card)
        shown = agent.run(reply, card=card)
    assert shown.task.result == "ok"
    assert [request.turns for request in server.requests] == [0, 1, 2]
    _, listed, refused = server.requests[1].results
    assert "a.txt" in listed and "There is no tool" in refused


@pytest.mark.parametrize(
    "reply",
    [
        say("<think>private</think>\n\nNoon."),
        say("private\n</think>\n\nNoon."),
        say("Noon.\n<think>private"),
        replace(say("private</think>Noon."), plain=True),
        replace(say("Noon."), extra={"reasoning": "private"}),
        replace(say("Noon."), extra={"reasoning_content": "private"}),
    ],
)
def test_reasoning_is_kept_out_of_a_result(reply, agent):
    verdict = say('private {"status": "blocked"}</think>{"summary": "", "status": "done"}')
    shown = agent.run(reply, verdict)
    assert (shown.task.result, shown.runs[0].summary) == ("Noon.", "Noon.")


def test_reply_that_was_cut_while_thinking_has_no_answer(agent):
    [run] = agent.run(replace(say("<think>private"), finish="length")).runs
    assert not run.summary and "length limit" in run.error


def test_answer_about_the_closing_tag_is_kept_whole(agent):
    assert agent.run(say("Split it at `</think>`."), VERDICT).task.result == "Split it at `</think>`."
