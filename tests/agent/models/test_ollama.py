"""Ollama drops a part of an overlong prompt, and answers as if it had read it all."""

import pytest

from crewboard.profiles.models import ModelChoice
from tests.support.model import call


@pytest.fixture
def serve(agent, server):
    agent.choice = ModelChoice("ollama", "small", server.url)

    def with_window(tokens):
        def script(request):
            read = min(request.size // 4, tokens)
            summary = "read it all" if read < tokens else "read a part"
            return call("kanban_complete", summary=summary).using(read, 10)

        server.pages["/api/ps"] = {"models": [{"name": "small:latest", "context_length": tokens}]}
        server.script = script

    return with_window


def test_plain_card_fits_the_default_window(serve, agent, server):
    serve(4096)
    assert agent.run().task.result == "read it all"
    assert len(server.requests) == 1


def test_reply_to_a_cut_prompt_is_counted_and_not_acted_on(serve, agent, server):
    serve(4096)
    shown = agent.run(card=agent.card(body="A long brief. " * 1500))
    assert shown.task.result == "read it all"
    assert shown.spend.requests == len(server.requests) == 2


def test_window_that_nothing_fits_fails_the_run_with_the_fix(serve, agent):
    serve(256)
    run = agent.run().runs[-1]
    assert run.outcome == "failed"
    assert "256 tokens" in run.error and "OLLAMA_CONTEXT_LENGTH" in run.error
