import json
from pathlib import Path

import pytest

from crewboard import Board
from crewboard.agent import prompts
from crewboard.board import tasks
from crewboard.verbs import verdicts
from tests.support.model import call, dropping_tools, error, say

DONE = call("kanban_complete", summary="It is done.")
WRITE = call("write_file", path="hello.txt", content="你好")
INVENT = call("edit_file", path="prices.csv", old="7.31", new="0.49")
REPORT_DONE = say(json.dumps({"status": "done", "summary": "It is done."}))
NO_WORK = "used no tool that did any work"


def through_schema(request):
    return prompts.SCHEMA_CALLS in request.system


def is_probe(request):
    return request.context == prompts.TOOL_PROBE


def small_model(*replies):
    """It gives these replies in turn when it is shown the tools, and otherwise claims success."""
    waiting = list(replies)

    def script(request):
        if through_schema(request):
            return waiting.pop(0)
        return REPORT_DONE if "response_format" in request.body else say("I have made it all up.")

    return dropping_tools(script)


def test_dropped_tools_are_offered_through_a_schema(agent, server):
    server.script = small_model(WRITE, DONE)
    shown = agent.run()
    assert (shown.task.status, shown.task.result) == ("done", "It is done.")
    assert (Path(shown.task.workspace_path) / "hello.txt").read_text() == "你好"
    assert shown.runs[0].requests == len(server.requests) == 4
    last = server.requests[-1]
    assert not last.tools and "- write_file(path; content; encoding?: " in last.system
    assert [message["role"] for message in last.messages] == ["system", "user", "assistant", "user"]
    assert json.loads(last.messages[2]["content"])["arguments"] == {"path": "hello.txt", "content": "你好"}
    assert last.messages[3]["content"].startswith("Result of write_file:")
    assert "made it all up" not in last.text
    schema = last.body["response_format"]["json_schema"]["schema"]
    assert "$ref" not in json.dumps(schema)
    assert {one["properties"]["tool"]["const"] for one in schema["anyOf"]} == {*server.requests[0].tools, "say"}


@pytest.mark.parametrize(
    "replies",
    [
        [DONE],
        [call("read_file", path="missing.csv"), call("no_such_tool"), DONE],
        [call("list_files"), call("kanban_heartbeat", note="busy"), DONE],
        [call("kanban_create", title="Write it", triage=True), DONE],
        [call("say", text="It is done.")],
        [say("It is done.")],
    ],
    ids=["at once", "after failed calls", "after idle calls", "after filing an idea", "in prose", "outside the schema"],
)
def test_done_with_no_work_behind_it_goes_to_review_with_the_reason(replies, agent, server, kanban):
    server.script = small_model(*replies)
    task = agent.run().task
    assert (task.status, task.result) == ("review", "It is done.")
    assert NO_WORK in task.review_note
    assert task.review_cause.code == "no_work_seen"
    assert NO_WORK in kanban("why", task.id)


def test_prose_after_real_work_is_done(agent, server):
    server.script = small_model(WRITE, call("say", text="Written."))
    assert agent.run().task.status == "done"
    assert all(message["role"] != "tool" for message in server.requests[-1].messages)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/prices.csv").write_text("plum,7.31\n")
    return tmp_path / "mine"


@pytest.mark.parametrize("ending", [DONE, call("say", text="It is done.")])
def test_done_after_changing_a_persons_file_goes_to_review_and_can_be_undone(ending, agent, server, kanban, folder):
    server.script = small_model(INVENT, ending)
    task = agent.run(card=agent.card(workspace=f"dir:{folder}")).task
    assert task.status == "review"
    assert "changed or deleted prices.csv" in task.review_note
    assert task.review_cause.code == "unjudged_changes"
    kanban("undo", task.id)
    assert (folder / "prices.csv").read_text() == "plum,7.31\n"


def test_a_change_before_a_question_is_not_forgotten(agent, server, board, folder):
    server.script = small_model(INVENT, call("kanban_block", reason="Enough?"), DONE)
    card = agent.run(card=agent.card(workspace=f"dir:{folder}")).task.id
    board.unblock(card)
    assert agent.run(card=card).task.status == "review"


def test_a_new_file_in_a_persons_folder_needs_no_review(agent, server, folder):
    server.script = small_model(WRITE, DONE)
    assert agent.run(card=agent.card(workspace=f"dir:{folder}")).task.status == "done"


def test_a_model_with_tool_calls_may_change_a_persons_file(agent, folder):
    assert agent.run(INVENT, DONE, card=agent.card(workspace=f"dir:{folder}")).task.status == "done"
    assert (folder / "prices.csv").read_text() == "plum,0.49\n"


def test_prose_does_not_get_round_refused_calls_on_any_server(agent):
    refused = call("kanban_complete", summary="Wrote it.", artifacts=["hello.txt"])
    task = agent.run(refused, say("I wrote hello.txt."), REPORT_DONE).task
    assert task.status == "review" and "failed or was refused" in task.review_note
    assert task.review_cause.code == "every_call_failed"


def test_a_resumed_run_remembers_the_schema_and_the_work(agent, server, board):
    server.script = small_model(WRITE, call("kanban_block", reason="Enough?"), DONE)
    card = agent.run().task.id
    board.unblock(card)
    server.requests.clear()
    assert agent.run(card=card).task.status == "done"
    [only] = server.requests
    assert through_schema(only) and "Result of write_file" in only.text


@pytest.mark.parametrize("ending", [DONE, call("say", text="Written.")])
def test_work_that_was_handed_in_does_not_vouch_for_the_next_done(ending, agent, server, board):
    server.script = small_model(WRITE, ending, DONE)
    card = agent.run().task.id
    board.retry(card)
    assert agent.run(card=card).task.status == "review"


def test_compaction_gets_its_notes_and_keeps_the_work(agent, server, board):
    board.profiles_edit("writer", context_tokens=4000)
    long_note = call("kanban_heartbeat", note="word " * 3000)
    server.script = small_model(WRITE, call("list_files"), long_note, call("say", text="My notes."), DONE)
    assert agent.run().task.status == "done"
    assert "My notes." in server.requests[-1].text and "Result of write_file" not in server.requests[-1].text


def test_a_sub_agent_that_did_nothing_is_no_work(agent, server, board):
    board.profiles_edit("writer", toolsets=["files", "delegate"])
    server.script = small_model(call("delegate_task", goal="Write it."), call("say", text="Written."), DONE)
    assert agent.run().task.status == "review"


def test_an_approval_with_nothing_read_is_left_to_a_person(agent, server, board, home):
    (home / "profiles" / "author").mkdir()
    card = board.create("Write it", assignee="author", reviewer="writer").id
    agent.board.claim(card)
    with Board(run_id=board.show(card).task.current_run_id) as session:
        verdicts.complete(session, summary="Written.")
    server.script = small_model(call("kanban_approve", note="Perfect."))
    agent.run(card=board.show(card).task.review_id)
    task = board.show(card).task
    assert (task.status, task.review_id) == ("review", None)
    assert NO_WORK in task.review_note


@pytest.mark.parametrize("reply", [DONE, call("say", text="It is done.")])
def test_a_chat_reply_says_that_nothing_was_done(reply, agent, server):
    card = agent.card()
    with Board() as session, session.write() as tx:
        tasks.update(tx, tasks.get(tx, card), kind="chat_turn", chat="telegram:1")
    server.script = small_model(reply)
    result = agent.run(card=card).task.result
    assert result == "It is done.\n\n(No tool did any work for this reply.)"


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "smollm2 does not support tools"),
        error(404, "No endpoints found that support tool use."),
        error(500, "tools param requires --jinja flag"),
    ],
)
def test_a_server_that_refuses_tools_gets_the_schema(refusal, agent, server):
    script = small_model(WRITE, DONE)
    server.script = lambda request: refusal if request.tools else script(request)
    shown = agent.run()
    assert (shown.task.status, len(shown.runs)) == ("done", 1)


def test_a_call_that_the_server_left_as_text_is_no_answer(agent, server):
    written = say('<tool_call>{"name": "write_file", "arguments": {"path": "hello.txt"}}</tool_call>')
    script = small_model(WRITE, DONE)
    server.script = lambda request: written if request.tools else script(request)
    assert (Path(agent.run().task.workspace_path) / "hello.txt").exists()


def test_a_refusal_of_one_tool_is_not_taken_for_a_refusal_of_all(agent, server):
    server.script = lambda request: call("list_files") if is_probe(request) else error(400, "tools[3] is invalid")
    [run] = agent.run().runs
    assert run.outcome == "failed" and "tools[3] is invalid" in run.error
    assert not any(map(through_schema, server.requests))


@pytest.mark.parametrize("usage", [(12, 5), (0, 0)], ids=["only uncached tokens", "no usage"])
def test_a_small_count_alone_does_not_mean_dropped_tools(usage, agent, server):
    def script(request):
        if is_probe(request):
            return call("list_files").using(*usage)
        return (say("42") if request.tools else REPORT_DONE).using(*usage)

    server.script = script
    task = agent.run().task
    assert (task.status, task.result) == ("done", "42")
    assert not any(map(through_schema, server.requests))


def test_a_server_that_reports_no_usage_does_not_hide_dropped_tools(agent, server):
    script = small_model(DONE)
    server.script = lambda request: script(request).using(0, 0)
    assert NO_WORK in agent.run().task.review_note


def test_a_long_card_does_not_hide_dropped_tools(agent, server):
    server.script = small_model(DONE)
    assert agent.run(card=agent.card(body="报告 7.31, " * 1500)).task.status == "review"


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (small_model(), True),
        (lambda request: error(400, "smollm2 does not support tools"), True),
        (lambda request: call("list_files"), False),
    ],
    ids=["drops", "refuses", "calls"],
)
def test_setup_and_doctor_try_a_call_and_say_when_tools_are_dropped(script, said, server, kanban, board):
    server.script = script
    setup = kanban.run("setup", "--model", "small", "--base-url", server.url, stdin="\n")
    board.profiles_create("writer")
    for output in (setup.stdout, kanban.run("doctor", "--probe").stdout):
        assert "small answered" in output
        assert ("offered as a JSON schema" in output) is said
