"""What scripts rely on: flags, JSON keys, exit codes and standard input."""

import json
import shlex
import subprocess
from itertools import product

import pytest

from crewboard.calls.parser import Call, Usage, parse
from tests.support.cli import KANBAN
from tests.support.skills import skill

TASK = """id title body assignee status priority tenant workspace_kind workspace_path branch_name created_by created_at
started_at completed_at result skills max_retries"""
RUN = "id profile status outcome summary error metadata worker_pid started_at ended_at"


def has(record, keys):
    return set(keys.split()) <= set(record)


def test_a_script_works_a_card_by_hand(kanban, home, tmp_path):
    kanban("init")
    kanban("profile", "create", "writer")
    kanban("profiles", "create", "editor")
    for role, name in product(("writer", "editor"), "ab"):
        skill(home / "profiles" / role, name)
    flags = shlex.split(
        "--body B --assignee writer --tenant acme --priority 3 --idempotency-key k --created-by cron "
        "--workspace scratch --max-runtime 30m --max-retries 2 --skill a --skill b --model ollama:x"
    )
    card = kanban.json("create", "first", *flags)
    first = card["id"]
    assert has(card, TASK) and type(card["created_at"]) is int
    assert (card["skills"], card["max_runtime_seconds"], card["created_by"]) == (["a", "b"], 1800, "cron")
    assert kanban.json("create", "again", *flags)["id"] == first
    second = kanban.json("create", "second", "--parent", first, "--triage")["id"]
    assert kanban.json("promote", second)["status"] == "todo"
    assert kanban.json("unlink", first, second)["status"] == "ready"
    assert kanban.json("link", first, second)["status"] == "todo"
    assert kanban.json("reassign", second, "editor")["assignee"] == "editor"
    assert [one["id"] for one in kanban.json("ls", "--mine", env={"KANBAN_PROFILE": "editor"})] == [second]
    found = kanban.json("list", *shlex.split("--assignee writer --status ready --tenant acme --sort title"))
    assert [one["id"] for one in found] == [first]

    kanban("claim", first, "--ttl", "60")
    kanban("heartbeat", first, "--note", "half way")
    assert kanban.json("runs", first)[0]["outcome"] is None
    kanban("block", first, "Which", "colour?")
    assert kanban.json("show", first)["latest_summary"] == "Which colour?"
    kanban("comment", first, "Blue", "--author", "grace")
    kanban("unblock", first, "--reason", "answered")
    (tmp_path / "notes.txt").write_text("notes")
    kanban("attach", first, tmp_path / "notes.txt")
    assert [one["name"] for one in kanban.json("attachments", first)] == ["notes.txt"]
    kanban("claim", first)
    kanban("complete", first, "--summary", "Painted", "--result", "A blue wall", "--metadata", "{“coats”: 2}")
    assert "A blue wall" in kanban("context", second)

    shown = kanban.json("show", first[:7])
    assert has(shown["task"], TASK) and (shown["parents"], shown["children"]) == ([], [second])
    assert has(shown["comments"][0], "author body created_at") and shown["comments"][0]["author"] == "grace"
    assert all(has(event, "kind payload created_at run_id") for event in shown["events"])
    assert has({event["kind"] for event in shown["events"]}, "created claimed heartbeat blocked commented completed")
    assert [run["outcome"] for run in shown["runs"]] == ["blocked", "completed"]
    assert has(shown["runs"][1], RUN) and shown["runs"][1]["metadata"] == {"coats": 2}
    assert has(kanban.json("stats"), "by_status by_assignee oldest_ready_age_seconds now")
    assert [one["name"] for one in kanban.json("assignees")] == ["editor", "writer"]
    kanban("archive", first, second)
    assert kanban.json("list") == [] and len(kanban.json("list", "--archived")) == 2
    removed = {name: value for name, value in kanban.json("gc").items() if value}
    assert removed == {"workspaces": [first]}


def test_the_board_is_the_flag_then_the_variable_then_the_switch(kanban, board):
    board.create("on default")
    kanban("boards", "create", "other", "--name", "Other", "--switch")
    assert kanban.json("list") == []
    assert len(kanban.json("list", env={"KANBAN_BOARD": "default"})) == 1
    assert kanban.json("--board", "other", "list", env={"KANBAN_BOARD": "default"}) == []
    assert len(kanban.json("list", "--board", "default")) == 1
    assert kanban.json("boards", "rename", "other", "另一个")["name"] == "另一个"
    kanban("boards", "rm", "other")
    assert [one["slug"] for one in kanban.json("boards", "list")] == ["default"]
    assert "other" in kanban.refused("list", "--board", "other")


def test_dispatch_keeps_progress_out_of_its_json(kanban, board):
    kanban("profiles", "create", "echo", "--command", "echo hello")
    cards = [board.create(title, assignee="echo") for title in "ab"]
    assert len(kanban.json("dispatch", "--dry-run")["spawned"]) == 2
    assert kanban.json("dispatch", "--max", "1")["spawned"] == [{"task_id": cards[0].id, "assignee": "echo"}]
    assert kanban("wait", cards[0].id) == "hello\n"


def test_errors_have_an_exit_code_and_are_json_when_asked(kanban, board):
    assert 'Did you mean "list"?' in kanban.refused("lsit", code=2)
    for words, code, name in [(["show", "t_00000000"], 1, "not_found"), (["create"], 2, "usage")]:
        done = kanban.run(*words, "--json")
        assert (done.returncode, done.stdout, json.loads(done.stderr)["error"]["code"]) == (code, "", name)
    kanban("profiles", "create", "writer")
    late = kanban.refused("wait", board.create("x", assignee="writer").id, "--timeout", "0")
    assert "is not done" in late and ".." not in late


def test_a_dash_reads_standard_input(kanban, board):
    assert kanban.json("create", "x", "--body", "-", stdin="\ufeff第一行\r\n- two\r\n")["body"] == "第一行\n- two\n"
    assert "was empty" in kanban.refused("config", "set", "SOME_API_KEY", "-", code=2)
    board.config_set("text_bytes", "10")
    assert "text_bytes" in kanban.refused("create", "x", "--body", "-", stdin="y" * 100)


def test_a_reader_that_leaves_early_is_no_error(kanban, board):
    card = board.create("long", body="line\n" * 100_000)
    with subprocess.Popen([KANBAN, "show", card.id], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    ("typed", "arguments"),
    [
        ("create x --body '- a list'", {"title": "x", "body": "- a list"}),
        ("create --priority -1 -- --json", {"title": "--json", "priority": -1}),
        ("CREATE x --initial-status Blocked", {"title": "x", "initial_status": "blocked"}),
        ("block which one", {"task_id": "t_0123abcd", "reason": "which one"}),
    ],
)
def test_words_become_arguments(typed, arguments):
    call = parse(shlex.split(typed), own_task="t_0123abcd")
    assert isinstance(call, Call) and call.arguments == arguments and not call.json


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("create two words", "Put quotes"),
        ("create x --asignee a", 'Did you mean "--assignee"'),
        ("create x --body --json", "--body needs a value"),
        ("create x --priority high", "whole number"),
        ("complete t_1 --metadata [1]", "JSON object"),
        ("boards swich", 'Did you mean "switch"'),
    ],
)
def test_wrong_usage_names_its_cause(typed, said):
    with pytest.raises(Usage, match=said):
        parse(shlex.split(typed))


def test_a_long_list_has_the_same_json_as_a_short_one(kanban, board):
    with board.write():
        for number in range(501):
            board.create(f"卡片\u202e {number}", at="1h", triage=number % 2 == 0)
    assert kanban.json("list")[:3] == kanban.json("list", "--limit", 3)
    assert "\u202e" not in kanban("list", "--json")


def test_a_repeated_list_flag_adds_up(kanban, board):
    kanban("profiles", "create", "tester", "--env", "A", "--env=B,C", "--toolsets", "web", "--toolsets", "memory")
    role = board.profiles_show("tester")
    assert role.env == ["A", "B", "C"]
    assert role.toolsets == ["kanban", "web", "memory"]
    kanban("profiles", "edit", "tester", "--env", "")
    assert board.profiles_show("tester").env == []
