"""A profile's reasoning effort and its `[request]` table."""

import pytest

from crewboard.domain.errors import Invalid
from crewboard.profiles.models import ModelChoice
from tests.support import ollama
from tests.support.model import call, steps

DONE = call("kanban_complete", summary="done")


@pytest.fixture
def write_profile(agent, home):
    return (home / "profiles/writer/profile.toml").write_text


def test_effort_and_table_are_sent_with_each_request(agent, server, write_profile):
    write_profile(f'model = "scripted"\nbase_url = "{server.url}"\n[request]\ntop_k = 20\nextras.fast = true\n')
    agent.board.profiles_edit("writer", reasoning_effort="High")
    agent.run(DONE)
    body = server.requests[0].body
    assert (body["reasoning_effort"], body["top_k"], body["extras"]) == ("high", 20, {"fast": True})


def test_another_provider_gets_the_effort_and_not_the_table(agent, server, write_profile):
    write_profile('model = "openai:gpt"\nreasoning_effort = "low"\n[request]\nstore = false\n')
    agent.run(DONE)
    assert server.requests[0].body["reasoning_effort"] == "low"
    assert "store" not in server.requests[0].body


def test_ollama_takes_the_profiles_window_and_is_not_told_to_think_if_it_cannot(agent, server, write_profile):
    write_profile('model = "ollama:small"\nreasoning_effort = "low"\ncontext_tokens = 9000\nrequest.options.seed = 1\n')
    agent.choice = ModelChoice("ollama", "small", server.url)
    server.script = ollama.as_ollama(steps(DONE), capabilities=["completion", "tools"])
    assert agent.run().task.result == "done"
    assert server.requests[-1].body["options"] == {"seed": 1, "num_ctx": 9000}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('reasoning_effort = "hard"', "minimal, low, medium"),
        ("request.messages = []", 'cannot set "messages"'),
        ("request.since = 2026-01-01", "Put it in quotes"),
    ],
)
def test_an_option_that_cannot_be_sent_is_refused(agent, write_profile, line, said):
    write_profile(line)
    with pytest.raises(Invalid, match=said):
        agent.board.profiles_show("writer")
