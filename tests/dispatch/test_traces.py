import os
import shlex
import signal
import sys
from pathlib import Path

import pytest

from crewboard import Board
from tests.support.cli import until
from tests.support.collector import Collector
from tests.support.model import call
from tests.support.workers import reaches

KEY = "collector-key-4f9a77c1"


@pytest.fixture
def collector(board):
    receiver = Collector()
    board.config_set("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.url)
    board.config_set("OTEL_EXPORTER_OTLP_HEADERS", f"authorization=Bearer%20{KEY}")
    yield receiver
    receiver.close()


def whole_trace(board, collector):
    def all_sent():
        with board.read() as tx:
            return not tx.value("SELECT COUNT(*) FROM spans")

    until(all_sent, "every span to be sent", 90)
    by_id = {span.id: span for span in collector.spans}
    assert len({span.trace for span in collector.spans}) == 1
    assert [span.name for span in by_id.values() if span.parent not in by_id] == ["invoke_workflow goal"]
    assert all(span.length >= 0 for span in collector.spans)
    return by_id


def test_a_goal_is_one_trace_with_no_text(board, kanban, model, collector):
    def script(request):
        if request.title == "confidential goal" and request.turns == 0:
            return call("kanban_create", title="confidential part", assignee="helper")
        return call("kanban_complete", summary="confidential result")

    model.script = script
    board.profiles_create("helper", command="env")
    board.profiles_create("planner", toolsets=["kanban"], may_assign=["helper"])
    board.config_set("OTEL_SERVICE_NAME", "night-crew")
    goal = board.create("confidential goal", assignee="planner")
    kanban.gateway(env={"OTEL_EXPORTER_OTLP_TRACES_HEADERS": f"authorization=Bearer%20{KEY}"})
    reaches(board, goal, "done")
    by_id = whole_trace(board, collector)

    assert {span.name for span in collector.named("invoke_agent")} == {"invoke_agent planner", "invoke_agent helper"}
    chats = collector.named("chat scripted")
    assert len(chats) == len(model.requests)
    used = sum(run.input_tokens for run in board.runs(goal.id))
    assert sum(span.attributes["gen_ai.usage.input_tokens"] for span in chats) == used
    calls = collector.named("execute_tool")
    assert {span.attributes["gen_ai.tool.name"] for span in calls} == {"kanban_create", "kanban_complete"}
    assert {by_id[span.parent].name for span in chats + calls} == {"invoke_agent planner"}
    assert not any(span.failed for span in collector.spans)
    assert chats[0].resource["service.name"] == "night-crew"
    assert b"confidential" not in collector.raw
    assert collector.headers["authorization"] == f"Bearer {KEY}"
    environment = kanban("log", collector.named("invoke_agent helper")[0].attributes["crewboard.task.id"])
    assert "KANBAN_TASK" in environment and "OTEL_" not in environment
    assert "no span is overdue" in kanban.run("doctor").stdout


def test_a_killed_run_has_its_spans_and_a_retry_joins_the_trace(board, kanban, model, collector):
    board.config_set("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    model.script = lambda _: call("terminal", command="touch begun; sleep 600")
    board.profiles_create("worker", toolsets=["terminal"])
    card = board.create("card", assignee="worker", max_retries=1)
    kanban.gateway()
    until((board.home.workspaces(board.board) / card.id / "begun").exists, "the command", 90)
    os.kill(board.runs(card.id)[0].worker_pid, signal.SIGKILL)
    reaches(board, card, "blocked")
    whole_trace(board, collector)
    errors = {span.name: span.attributes["error.type"] for span in collector.spans if span.failed}
    assert errors == {"invoke_agent worker": "crashed", "execute_tool terminal": "interrupted"}

    model.script = lambda _: call("kanban_complete", summary=f"the key is {KEY}")
    board.unblock([card.id])
    reaches(board, card, "done")
    whole_trace(board, collector)
    assert len(collector.named("invoke_agent")) == 2
    assert b"the key is [secret]" in collector.raw and KEY.encode() not in collector.raw


def test_an_outside_agents_calls_are_spans_without_their_titles(board, kanban, collector):
    agent = Path(__file__).parents[1] / "support" / "acp_agent.py"
    board.profiles_create("outside", acp=shlex.join([sys.executable, str(agent)]), env=["AGENT_API_KEY"])
    card = board.create("work", assignee="outside", max_retries=1)
    kanban.gateway(env={"AGENT_API_KEY": "sk-agent-0123456789abcdef"})
    until(lambda: [run for run in board.runs(card.id) if run.step == "Paint the shed"], "the step", 90)
    board.comment(card.id, "Make it blue")
    reaches(board, card, "done")
    by_id = whole_trace(board, collector)
    assert {by_id[span.parent].name for span in collector.named("execute_tool")} == {"invoke_agent outside"}
    assert not any(span.failed for span in collector.spans)
    assert b"blue" not in collector.raw and b"mcp__kanban" not in collector.raw


def test_a_collector_that_hangs_holds_up_no_card_and_loses_no_span(postgres_url, kanban, monkeypatch):
    collector = Collector()
    collector.awake.clear()
    collector.status = 401
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "600")
    with Board() as board:
        board.profiles_create("quick", command="true")
        kanban.gateway()
        reaches(board, board.create("first", assignee="quick"), "done")
        assert collector.asked.wait(60)
        reaches(board, board.create("second", assignee="quick"), "done")
        collector.asked.clear()
        collector.awake.set()
        assert collector.asked.wait(60)
        collector.status = 200
        until(lambda: len(collector.spans) == 4, "both traces", 60)
    collector.close()
    assert len({span.trace for span in collector.named("invoke_workflow")}) == 2


def test_nothing_is_recorded_while_tracing_is_off(board, kanban, collector):
    board.config_set("OTEL_SDK_DISABLED", "true")
    board.profiles_create("quick", command="true")
    card = board.create("card", assignee="quick")
    kanban("dispatch")
    reaches(board, card, "done")
    with board.read() as tx:
        assert not tx.rows("SELECT 1 FROM traces UNION ALL SELECT 1 FROM spans")
    assert not collector.asked.is_set()
