"""Ollama drops a part of an overlong prompt, and answers as if it had read it all."""

import pytest

from crewboard.profiles.models import ModelChoice
from tests.support import ollama
from tests.support.model import call, steps

DONE = call("kanban_complete", summary="done")


@pytest.fixture
def serve(agent, server):
    agent.choice = ModelChoice("ollama", "small", server.url)

    def start(*replies, **model):
        server.script = ollama.as_ollama(steps(*replies), **model)

    return start


def chats(server):
    return [request for request in server.requests if request.path == "/api/chat"]


def windows(server):
    return [request.body["options"]["num_ctx"] for request in chats(server)]


@pytest.mark.parametrize(("longest", "window"), [(131_072, 32_768), (8192, 8192)])
def test_every_request_names_one_window_that_the_model_has(serve, agent, server, longest, window):
    serve(call("write_file", path="a.txt", content="海"), DONE, longest=longest)
    shown = agent.run()
    assert (shown.task.result, shown.spend.requests) == ("done", 2)
    assert windows(server) == [window, window]
    assert chats(server)[1].messages[-1]["tool_name"] == "write_file"


def test_long_instructions_get_a_larger_window_and_are_sent_whole(serve, agent, server, home):
    serve(DONE)
    soul = "A long rule. " * 4000
    (home / "profiles/writer/SOUL.md").write_text(soul)
    assert agent.run().task.result == "done"
    assert windows(server) == [65_536]
    assert soul.strip() in chats(server)[0].system


def test_a_card_that_the_model_cannot_read_does_not_start_and_says_why(serve, agent, server):
    serve(DONE, longest=4096)
    run = agent.run(card=agent.card(body="A long brief. " * 1500)).runs[-1]
    assert run.outcome == "failed"
    assert "window of 4,096 tokens" in run.error and "a larger window" in run.error
    assert not chats(server)


def test_reply_to_a_cut_prompt_is_counted_and_not_acted_on(serve, agent, server):
    cut = call("kanban_complete", summary="read a part").using(9000, 10)
    replies = iter([call("list_files"), cut, DONE])
    server.script = ollama.as_ollama(lambda request: next(replies), longest=8192)
    shown = agent.run()
    assert (shown.task.result, shown.spend.requests) == ("done", 3)


def test_calls_that_come_with_no_id_stay_apart(serve, agent, server):
    serve(call("write_file", path="a.txt", content="a") + call("write_file", path="b.txt", content="b"), DONE)
    agent.run()
    assert len({message["tool_call_id"] for message in chats(server)[1].messages[-2:]}) == 2


def test_a_model_that_is_not_there_is_named(serve, agent, server):
    server.script = lambda request: ollama.refusal(404, "model 'small' not found")
    assert "model 'small' not found" in agent.run().runs[-1].error
