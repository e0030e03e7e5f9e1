import json
from dataclasses import replace
from pathlib import Path

import pytest

from crewboard.profiles.models import ModelChoice
from tests.agent.wire import anthropic_call, anthropic_reply, responses_call, responses_reply
from tests.support.handoffs import timeless
from tests.support.model import call, error, raw, raw_call, say

DONE = call("kanban_complete", summary="finished")


def test_a_trivial_card_is_one_small_request(agent, server):
    shown = agent.run(call("kanban_complete", summary="你好", metadata={"n": 1}).using(700, 20))
    [request], [run] = server.requests, shown.runs
    assert request.size < 10_000 and request.task_id == shown.task.id
    assert (shown.task.status, run.summary, run.metadata) == ("done", "你好", {"n": 1})
    assert (run.requests, run.input_tokens, run.output_tokens, run.cost_usd) == (1, 700, 20, None)


def test_the_prompt_is_the_soul_and_the_context(agent, server, home):
    (home / "profiles/writer/SOUL.md").write_text("\ufeffYou write haiku.")
    card = agent.card(body="About rain.")
    context = agent.board.context(card)
    agent.run(DONE, card=card)
    assert "\n\nYou write haiku.\n\nThe roles" in server.requests[0].system
    assert timeless(server.requests[0].context) == timeless(context)


def test_a_profile_is_offered_only_its_toolsets(agent, server, home):
    (home / "profiles/writer/profile.toml").write_text('toolsets = ["kanban"]')
    agent.run(DONE)
    verbs = ["show", "list", "complete", "block", "heartbeat", "comment", "create", "link", "wait"]
    assert sorted(server.requests[0].tools) == sorted(f"kanban_{verb}" for verb in verbs)


def test_a_verdict_runs_after_the_other_calls_of_its_reply(agent, server):
    shown = agent.run(
        call("kanban_complete", summary="made", artifacts=["a.md"]) + call("write_file", path="a.md", content="hi")
    )
    assert len(server.requests) == 1
    assert [Path(file.path).read_text() for file in shown.files] == ["hi"]


def test_a_verdict_is_held_back_when_another_call_of_its_reply_failed(agent):
    held, refused = agent.results(DONE + call("write_file", path="../a.md", content="hi"))
    assert "another call in the same reply failed" in held and "outside your workspace" in refused


def test_the_first_of_two_verdicts_stands(agent):
    shown = agent.run(call("kanban_block", reason="Which colour?") + DONE)
    assert (shown.task.status, shown.task.block_reason) == ("blocked", "Which colour?")


def test_an_answer_given_beside_the_verdict_becomes_its_summary(agent):
    assert agent.run(call("kanban_complete") + say("42")).latest_summary == "42"


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (call("kanban_compleet"), "Did you mean"),
        (raw_call("kanban_complete", '{"summary": "cut o'), "not a JSON object"),
        (raw_call("kanban_complete", "[1]"), "not a JSON object"),
        (raw_call("kanban_complete", '{"summary": "\\ud800"}'), "not a JSON object"),
        (call("kanban_comment", body="hi"), "task_id: Field required"),
        (call("kanban_complete", task_id="t_00000000"), "kanban_complete takes: summary, metadata, artifacts"),
        (call("kanban_create", title="x", tenant="other"), "tenant: Extra inputs are not permitted"),
        (call("kanban_complete", artifacts=["missing.pdf"]), "missing.pdf"),
        (call("kanban_create", title="x"), "With no assignee"),
        (call("kanban_create", title="x", assignee="writter"), "Did you mean"),
        (call("kanban_block"), "reason"),
        (call("kanban_wait"), "nothing to wait for"),
        (call("write_file", path="x" * 300, content=""), "too long"),
    ],
)
def test_a_refusal_goes_back_to_the_model_and_the_run_goes_on(reply, words, agent, server):
    shown = agent.run(reply, DONE)
    assert words in json.loads(server.requests[1].results[0])["error"]
    assert (shown.task.status, len(shown.runs)) == ("done", 1)


def test_null_stands_for_an_argument_left_out(agent):
    assert agent.run(call("kanban_complete", summary="x", artifacts=None, metadata=None)).task.status == "done"


def test_a_model_that_never_ends_is_stopped_at_the_limit(agent, server, monkeypatch):
    monkeypatch.setenv("KANBAN_RUN_REQUESTS", "3")
    shown = agent.run(call("list_files", path="."))
    assert (len(server.requests), shown.task.status, shown.runs[0].step) == (3, "blocked", "list_files .")
    assert "run_requests" in shown.task.block_reason


def test_a_cancelled_run_asks_nothing_more_and_its_verdict_is_refused(agent, server):
    def cancel_meanwhile(request):
        agent.board.cancel(request.task_id)
        return DONE

    server.script = cancel_meanwhile
    shown = agent.run()
    assert (len(server.requests), shown.task.ending, shown.runs[0].requests) == (1, "cancelled", 1)


def test_a_provider_error_fails_the_run_in_the_providers_words(agent, server):
    [run] = agent.run(error(400, "the context is too long")).runs
    assert (run.outcome, len(server.requests)) == ("failed", 1)
    assert run.error == "scripted answered HTTP 400: the context is too long"


@pytest.mark.parametrize(
    ("provider", "name", "reply", "tool_call", "usd"),
    [
        ("openai", "gpt-5.4", responses_reply, responses_call, 0.004),
        ("anthropic", "claude-sonnet-4-6", anthropic_reply, anthropic_call, 0.00465),
    ],
)
def test_cost_adds_up_over_a_run(provider, name, reply, tool_call, usd, agent, server):
    calls = iter([tool_call("kanban_show"), tool_call("kanban_complete", summary="seen")])
    server.script = lambda request: reply(request, next(calls))
    agent.choice = ModelChoice(provider, name, server.url)
    [run] = agent.run().runs
    assert (run.summary, run.model, run.cost_usd) == ("seen", f"{provider}:{name}", pytest.approx(2 * usd))


def test_the_transcript_is_readable_and_holds_no_part_of_the_key(agent):
    agent.key = "sk-" + "z" * 5000
    agent.run((say(f"My key is {agent.key}") + call("list_files")).using(1200, 30), DONE.using(1300, 10))
    assert agent.log[0].startswith("[prompt]\n# t_")
    assert agent.log[1:] == [
        "[scripted: 1,200 tokens in, 30 out] My key is [secret]",
        "[call list_files] {}",
        "[result] No files.",
        "[scripted: 1,300 tokens in, 10 out]",
        '[call kanban_complete] {"summary":"finished"}',
    ]


def test_reply_that_reached_its_length_limit_finishes_nothing(agent):
    [refused] = agent.results(replace(say("Here it is.") + raw_call("kanban_complete", ""), finish="length"))
    assert "Send less at once" in refused
    assert agent.run(replace(say("The answer is"), finish="length")).task.status == "review"
    assert "length limit" in agent.run(replace(say(""), finish="length")).runs[0].error


def test_stream_that_breaks_off_is_an_outage(agent, server):
    agent.board.config_set("outage_seconds", "1")  # or the run would wait out pauses for a minute
    agent.choice = ModelChoice("anthropic", "claude-test", server.url)

    def script(request):
        whole = anthropic_reply(request, anthropic_call("kanban_complete"))
        return replace(whole, body=whole.body.partition(b"event: content_block_delta")[0])

    server.script = script
    [run] = agent.run().runs
    assert (run.outcome, "broke off" in run.error) == ("rate_limited", True)


def test_list_or_object_written_as_text_is_read(agent):
    [run] = agent.run(call("kanban_complete", summary='["text"]', metadata='{"n": 1}', artifacts="[]")).runs
    assert (run.summary, run.metadata) == ('["text"]', {"n": 1})


def test_same_refused_call_over_and_over_fails_the_run_with_the_refusal(agent, server):
    [run] = agent.run(call("kanban_complete", artifacts=["missing.pdf"])).runs
    assert (run.outcome, len(server.requests)) == ("failed", 5) and "missing.pdf" in run.error


def test_half_an_emoji_in_reasoning_or_arguments_is_mended(agent):
    reply = replace(raw_call("kanban_complete", '{"summary": "ok \ud83d"}'), extra={"reasoning_content": "\ud83d"})
    assert agent.run(reply).task.result == "ok \ufffd"


@pytest.mark.parametrize("usage", [{}, {"prompt_tokens": 9, "completion_tokens": None}])
def test_loose_reply_of_a_compatible_server_is_used_and_counted(usage, agent):
    message = {
        "role": "assistant",
        "tool_calls": [{"function": {"name": "kanban_complete", "arguments": {"summary": "ok"}}}],
    }
    reply = {"id": "1", "object": "chat.completion", "model": "m", "choices": [{"index": 0, "message": message}]}
    shown = agent.run(raw(json.dumps({**reply, "usage": usage}).encode()))
    assert shown.task.result == "ok" and shown.spend.tokens


def test_rate_limit_inside_http_200_is_no_failure(agent):
    assert agent.run(raw(b'{"error": {"code": 429, "message": "slow down"}}')).runs[0].outcome == "rate_limited"


def test_a_declared_word_is_masked_in_what_the_file_tools_read(agent, board):
    board.config_set("DB_PASSWORD", "swordfish")
    (folder := board.home.workspaces("default") / (card := agent.card())).mkdir(parents=True)
    (folder / "app.yaml").write_text("login: swordfish\n")
    reads = call("read_file", path="app.yaml") + call("search_files", text="login") + call("search_files", text="sword")
    rewrite = call("write_file", path="app.yaml", content="login: [secret]\nmore: 1\n")
    *shown, refused = agent.results(reads + rewrite, card=card)
    assert shown == ["login: [secret]\n", "app.yaml:1: login: [secret]", "No matches."]
    assert "Use edit_file" in refused


def test_file_that_holds_a_key_is_not_rewritten_with_its_mask(agent, board):
    board.config_set("OTHER_API_KEY_2", "sk-the-users-own")
    (folder := board.home.workspaces("default") / (card := agent.card())).mkdir(parents=True)
    (folder / "app.yaml").write_text("key: sk-the-users-own\n")
    rewrite = call("write_file", path="app.yaml", content="key: [secret]\nmore: 1\n")
    read, refused = agent.results(call("read_file", path="app.yaml") + rewrite, card=card)
    assert read == "key: [secret]\n" and "Use edit_file" in refused
    assert (folder / "app.yaml").read_text() == "key: sk-the-users-own\n"


@pytest.mark.parametrize(
    "reply",
    [
        replace(say("Half of the ans"), finish="error"),
        replace(say("Half of the ans"), finish="abort"),
        error(503, "Not enough memory for the requested context length"),
    ],
)
def test_servers_own_trouble_is_an_outage_however_it_is_worded(reply, agent):
    agent.board.config_set("outage_seconds", "1")  # or the run would wait out pauses for a minute
    assert agent.run(reply).runs[0].outcome == "rate_limited"
