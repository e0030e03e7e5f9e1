import json
import re

import pytest

from crewboard.agent import board_tools, next_steps
from crewboard.domain import clock
from crewboard.processes import sandbox
from tests.support.model import call

DONE = call("kanban_complete", summary="ok")


def offered(server):
    tools = server.requests[-1].body["tools"]
    return {tool["function"]["name"]: tool["function"]["parameters"] for tool in tools}


def test_reviewer_is_neither_offered_nor_told_of_tools_that_would_refuse_it(agent, board, home, server):
    (home / "profiles/author").mkdir()
    work = board.create("essay", assignee="author", reviewer="writer")
    with type(board)(run_id=board.claim(work.id).current_run_id) as author:
        author.complete(summary="a draft")
    agent.run(call("kanban_approve"), card=board.show(work.id).task.review_id)
    assert board.show(work.id).task.status == "done"
    assert not re.search("kanban_(create|wait|complete|link)|roles that you", json.dumps(server.requests[-1].body))
    assert offered(server)["kanban_block"]["required"] == ["reason"]


def test_card_at_the_depth_limit_cannot_create(agent, board, server):
    board.config_set("tree_depth", "1")
    goal = agent.run(call("kanban_create", title="step", assignee="writer"), DONE)
    assert "kanban_create" in offered(server)
    assert "kanban_approve" not in json.dumps(server.requests[-1].body)
    agent.run(DONE, card=goal.subtasks[0])
    assert not re.search("kanban_(create|wait)", json.dumps(server.requests[-1].body))


def test_worker_with_no_role_to_assign_to_cannot_create(board):
    role = board.profiles_create("script", command="true")
    names = [tool.name for tool in board_tools.for_run(board, board.create("alone", assignee="script"), role)]
    assert "kanban_complete" in names
    assert "kanban_create" not in names


def test_no_terminal_is_offered_without_a_sandbox(agent, home, server, monkeypatch):
    monkeypatch.setattr(sandbox, "trouble", lambda: "bubblewrap is not installed")
    (home / "profiles/writer/profile.toml").write_text('toolsets = ["terminal"]\n')
    agent.run(DONE)
    assert "terminal" not in offered(server)
    assert "bubblewrap is not installed" in server.requests[-1].messages[0]["content"]


def test_everyday_errors_name_only_tools_that_the_agent_has(agent, home, server):
    (home / "profiles/script").mkdir()
    (home / "profiles/script/profile.toml").write_text('command = "true"\n')
    other = agent.card()
    refused = {
        "kanban_list shows them": call("kanban_show", task_id="the first"),
        "kanban_list shows the cards": call("kanban_comment", task_id="t_00000000", body="hello"),
        "Name one of the roles: writer.": call("kanban_create", title="a", assignee="wrtier"),
        "ask with kanban_block": call("kanban_create", title="a", assignee="script"),
        "use kanban_wait": call("kanban_link", parent_id=other, child_id=other),
        "reason: Field required": call("kanban_block"),
        "Use list_files": call("read_file", path="missing.md"),
    }
    agent.run(*refused.values(), DONE)
    errors = [message["content"] for message in server.requests[-1].messages if message["role"] == "tool"]
    for next_step, error in zip(refused, errors, strict=True):
        assert next_step in error
        assert "kanban " not in error
        assert set(re.findall(r"kanban_\w+", error)) <= offered(server).keys()


@pytest.mark.parametrize(
    ("error", "told"),
    [
        ("t_1 has ended. `kanban retry t_1` reopens it.", "t_1 has ended."),
        ("It changed. Look at it first: kanban show t_1", "It changed. Look at it first: kanban_show (t_1)"),
        ("No gateway is running; `kanban gateway start`", "No gateway is running."),
        ("Not your card. To wait, use kanban_wait.", "Not your card."),
        ("Only a run that `kanban specify` started may.", 'Only a run that "specify" started may.'),
        ("It is not there. There is kanban_notes.md.", "It is not there. There is kanban_notes.md."),
    ],
)
def test_advice_is_put_in_tools_or_left_out(error, told):
    assert next_steps.in_tools(error, ["kanban_show"]) == told


def test_list_is_newest_first_with_dates(agent, board):
    board.config_set("timezone", "Asia/Shanghai")
    agent.card("older", priority=5)
    (listed,) = agent.results(call("kanban_list"), agent.card("newer"))
    cards = json.loads(listed)["cards"]
    assert [one["title"] for one in cards] == ["newer", "older"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d", cards[0]["created_at"])


def test_resumed_run_is_told_the_new_date_after_an_unchanged_prefix(agent, board, server, monkeypatch):
    board.config_set("timezone", "UTC")
    card = agent.card()
    agent.run(call("kanban_block", reason="Which tone?"), card=card)
    first = server.requests[-1].messages
    monkeypatch.setattr(clock, "now", lambda: 4_000_000_000.0)
    board.answer(card, "Formal.")
    agent.run(DONE, card=card)
    resumed = server.requests[-1].messages
    assert resumed[: len(first)] == first
    news = resumed[-1]["content"]
    assert news.index("Now: Tue 2096-10-02 07:06, UTC") < news.index("Formal.") < news.index("Which tone?")
