import json

import pytest

from crewboard.profiles.models import ModelChoice
from tests.support.model import error, say


def report(status, summary):
    return say(json.dumps({"status": status, "summary": summary}))


def test_prose_gets_one_follow_up_with_a_schema_and_no_tools(agent, server):
    shown = agent.run(say("It is 42, because six sevens are."), report("done", "42"))
    _, follow_up = server.requests
    assert not follow_up.tools
    assert follow_up.body["response_format"]["json_schema"]["schema"]["required"] == ["summary", "status"]
    assert (shown.task.status, shown.latest_summary, len(shown.runs)) == ("done", "42", 1)
    assert shown.task.result == "It is 42, because six sevens are."


def test_a_question_in_prose_blocks_the_card(agent):
    shown = agent.run(say("I can do red or blue. Which?"), report("blocked", "Which?"))
    assert (shown.task.status, shown.task.block_reason) == ("blocked", "I can do red or blue. Which?")


@pytest.mark.parametrize(
    "second",
    [say("42"), say(""), say('{"status": "great"}'), report("unfinished", "later"), error(400, "no response_format")],
)
def test_prose_with_no_verdict_goes_to_review(second, agent, server):
    shown = agent.run(say("42"), second)
    assert (shown.task.status, shown.latest_summary, len(shown.runs), len(server.requests)) == ("review", "42", 1, 2)


def test_prose_at_the_request_limit_is_kept_without_a_follow_up(agent, server, monkeypatch):
    monkeypatch.setenv("KANBAN_RUN_REQUESTS", "1")
    shown = agent.run(say("42"))
    assert (shown.task.status, shown.latest_summary, len(server.requests)) == ("review", "42", 1)


@pytest.mark.parametrize("second", [say(""), report("done", " ")])
def test_silence_is_a_failure(second, agent, server):
    server.script = lambda request: second if "response_format" in request.body else say("")
    [run] = agent.run().runs
    assert run.outcome == "failed" and "neither text nor a tool call" in run.error


def test_a_provider_without_schemas_is_told_the_shape(agent, server):
    agent.choice = ModelChoice("deepseek", "deepseek-v4-pro", server.url)
    shown = agent.run(say("42"), say('```json\n{"status": "done", "summary": "42", "mood": "good"}\n```'))
    assert server.requests[1].body["response_format"] == {"type": "json_object"}
    assert '"enum"' in server.requests[1].system
    assert shown.task.status == "done"


def test_prose_with_half_an_emoji_is_kept(agent):
    shown = agent.run(say("42 \ud83d"), report("done", "42"))
    assert shown.task.result.startswith("42 ")


@pytest.mark.parametrize("refusal", [error(500, "no grammar", {"Retry-After": "0.01"}), error(401, "wrong key")])
def test_prose_is_kept_when_the_provider_keeps_failing_the_follow_up(refusal, agent, server, monkeypatch):
    monkeypatch.setattr("crewboard.board.outages._LONGEST_PAUSE", 0)
    shown = agent.run(say("42"), refusal)
    assert (shown.task.status, shown.latest_summary, len(shown.runs)) == ("review", "42", 1)
    assert len(server.requests) <= 4
