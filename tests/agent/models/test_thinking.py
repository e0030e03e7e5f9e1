import json

import pytest

from crewboard.profiles.models import ModelChoice
from tests.agent.wire import anthropic_call, thinking_claude

ASK = anthropic_call("kanban_block", reason="Go on?")
DONE = anthropic_call("kanban_complete", summary="done")
WRITE = anthropic_call("write_file", path="a.txt", content="海")


@pytest.fixture
def claude(agent, server):
    agent.choice = ModelChoice("anthropic", "claude-opus-5-6", server.url, "KEY")
    agent.key = "sk-test-0123456789"
    yield agent
    assert all(request.billed for request in server.requests), "a request was refused"


def play(agent, *blocks, card=None):
    remaining = iter(blocks)
    agent.model.script = thinking_claude(lambda request: next(remaining))
    return agent.run(card=card)


def thoughts(request):
    return request.raw.count(b'"signature"')


def test_thinking_is_sent_back_while_nothing_before_it_changes(claude, server):
    card = play(claude, WRITE, ASK).task.id
    claude.board.answer(card, "yes")
    assert play(claude, DONE, card=card).task.status == "done"
    assert [*map(thoughts, server.requests)] == [0, 1, 2]


@pytest.mark.parametrize("change", ["tools", "model"])
def test_thinking_is_left_out_after_a_change_and_new_thinking_is_kept(change, claude, server):
    card = play(claude, WRITE, ASK).task.id
    claude.board.answer(card, "yes")
    if change == "tools":
        claude.board.profiles_edit("writer", toolsets="files,memory")
    else:
        claude.choice = claude.choice._replace(name="claude-sonnet-5-6")
    assert play(claude, WRITE, DONE, card=card).task.status == "done"
    assert [*map(thoughts, server.requests)] == [0, 1, 0, 1]


def test_thinking_is_left_out_after_compaction(claude, server):
    claude.board.profiles_edit("writer", context_tokens=2000)  # the fake reports 1,600 tokens a reply
    remaining = [WRITE, WRITE, WRITE, DONE]

    def script(request):
        if b"about to be shortened" in request.raw:
            return {"type": "text", "text": "notes"}
        return remaining.pop(0)

    server.script = thinking_claude(script)
    assert claude.run().task.status == "done"
    assert any(request.turns > thoughts(request) for request in server.requests)
    assert "[compacted]" in "".join(claude.log)


def test_verdict_request_keeps_the_tools_and_the_thinking(claude, server):
    report = json.dumps({"summary": "written", "status": "done"})
    details = play(claude, WRITE, {"type": "text", "text": "I wrote it."}, {"type": "text", "text": report})
    *_, before, verdict = server.requests
    assert details.task.status == "done"
    assert (verdict.body["tools"], verdict.body["system"]) == (before.body["tools"], before.body["system"])
    assert thoughts(verdict) == 2
