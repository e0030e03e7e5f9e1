import shlex
import sys
from pathlib import Path

import pytest

from crewboard.domain.errors import CrewboardError
from tests.support.cli import until
from tests.support.workers import alive, now, outcomes, pid_in, reaches, workspace

AGENT = shlex.join([sys.executable, str(Path(__file__).parents[2] / "support" / "acp_agent.py")])
KEY = "sk-agent-0123456789abcdef"


def test_an_agent_shows_its_progress_hears_a_comment_and_completes_through_the_tools(board, kanban):
    kanban("profiles", "create", "outside", "--acp", AGENT, "--env", "AGENT_API_KEY")
    card = board.create("work", assignee="outside", max_retries=1)
    kanban.gateway(env={"AGENT_API_KEY": KEY, "OTHER_API_KEY": "sk-other-0123456789"})
    until(lambda: [run for run in board.runs(card.id) if run.step == "Paint the shed"], "the step")
    board.comment(card.id, "Make it 蓝色")
    assert reaches(board, card, "done").result == "Make it 蓝色"
    [run] = board.runs(card.id)
    assert (run.model, run.cost_usd, run.input_tokens, run.output_tokens) == ("acp:test", 0.75, 300, 10)
    log = "".join(board.log(card.id))
    assert "[agent] my key is " in log and ", and None" in log and KEY[9:] not in log
    assert "in_progress: Paint the shed" in log and "[call] mcp__kanban__kanban_complete" in log


def test_an_agent_cannot_complete_past_an_edit(board, kanban):
    board.profiles_create("outside", acp=AGENT)
    card = board.create("hasty", assignee="outside", max_retries=1)
    kanban.gateway()
    until((workspace(board, card) / "started").exists, "the first turn")
    board.edit(card.id, body="Recommend Pulsar")
    assert reaches(board, card, "done").result == "Recommend Pulsar"
    assert "Recommend Pulsar" in (workspace(board, card) / "refusal").read_text()


def test_only_allow_grants_and_deny_refuses_and_prose_goes_to_review_after_one_reminder(board, kanban):
    board.profiles_create("outside", acp=AGENT, acp_allow="Read")
    card = board.create("permissions", assignee="outside", max_retries=1)
    kanban.gateway()
    for asked, answer in [("make", "Ａllow!"), ("make clean", "拒绝")]:
        assert reaches(board, card, "blocked").block_reason.endswith(f"permission.\n\nexecute: {asked}")
        board.comment(card.id, "allow")
        assert board.answer(card.id, "Yes, but not today").status == "blocked"
        board.respond(card.id, answer)
    said = [f"['allow_once', 'reject_once'] in turn {turn}" for turn in (1, 2)]
    assert reaches(board, card, "review").result == "\n\n".join(said)
    assert outcomes(board, card) == ["blocked", "blocked", "review"]


def test_board_tools_need_no_permission_under_any_title_and_hand_in_only_the_cards_files(board, kanban):
    board.profiles_create("outside", acp=AGENT)
    board.profiles_create("toolless", acp=f"{AGENT} --no-tools")
    asking = board.create("titles", assignee="outside", max_retries=1)
    handing_in = board.create("artifacts", assignee="outside", max_retries=1)
    toolless = board.create("chat", assignee="toolless", max_retries=1)
    kanban("dispatch")
    assert now(board, asking).block_reason.endswith("execute: kanban_complete() { make; }")
    assert "".join(board.log(asking.id)).count("[granted]") == 4
    assert now(board, handing_in).result.count("is outside the workspace") == 2
    assert [file.name for file in board.show(handing_in.id).files] == ["mine.txt"]
    assert "never loaded the board's tools" in board.show(toolless.id).comments[0].body


def test_a_session_carries_on_where_the_agent_can_and_otherwise_starts_with_the_whole_hand_off(board, kanban):
    expected = {
        "--resumes": "prompt 2, briefed=False, small",
        "--loads": "prompt 2, briefed=False, small",
        "--loads --forgets": "prompt 1, briefed=True, small",
        "": "prompt 1, briefed=True, small",
    }
    cards = {}
    for number, flags in enumerate(expected):
        board.profiles_create(f"p{number}", acp=f"{AGENT} {flags}", env="AGENT_API_KEY")
        cards[flags] = board.create(
            "question", body="The shed is old", assignee=f"p{number}", model="small", max_retries=1
        )
    kanban.gateway(env={"AGENT_API_KEY": KEY})
    for card in cards.values():
        reaches(board, card, "blocked")
        board.answer(card.id, "Blue")
    assert {flags: reaches(board, card, "done").result for flags, card in cards.items()} == expected
    log = "".join(board.log(cards["--loads"].id, run=board.runs(cards["--loads"].id)[0].id))
    assert '[call] Terminal {"command": "deploy ' in log and KEY not in log
    assert [run.requests for run in board.runs(cards["--loads"].id)] == [2, 1]


def test_a_resumed_sessions_spend_counts_once_whether_or_not_its_totals_start_again(board, kanban):
    board.profiles_create("outside", acp=f"{AGENT} --resumes")
    cards = [board.create("totals", body=f"Totals: {totals}", assignee="outside") for totals in ("2 3", "2 1")]
    kanban.run("dispatch")
    for card in cards:
        board.answer(card.id, "Yes")
    kanban.run("dispatch")
    for card in cards:
        assert [(run.cost_usd, run.input_tokens) for run in board.runs(card.id)] == [(0.5, 200), (0.25, 100)]


def test_limits_hold_and_spend_is_unknown_when_an_agent_reports_nothing_or_only_dollars(board, kanban):
    board.config_set("run_requests", "5")
    board.profiles_create("outside", acp=AGENT)
    looping = board.create("loop", assignee="outside")
    costly = board.create("dollars", assignee="outside", budget="1k")
    wordy = [board.create("context", assignee="outside", budget=budget) for budget in ("50k", "0.05")]
    kanban("dispatch")
    assert [outcomes(board, card) for card in (looping, costly, *wordy)] == [["limited"]] * 4
    assert all("60,000" in now(board, card).block_reason for card in wordy)
    assert "requests, tokens and cost unknown" in kanban("show", looping.id)
    assert "That counts 400,000 unknown tokens" in now(board, costly).block_reason
    assert "requests, tokens unknown, $0.50" in kanban("stats")


def test_a_cancel_a_budget_and_a_time_limit_each_stop_the_whole_tree(board, kanban):
    board.config_set("grace_seconds", "0.2")
    board.profiles_create("outside", acp=AGENT)
    board.profiles_create("mute", acp="echo $$ > child; exec sleep 100")
    cancelled, costly = (
        board.create("hang", assignee="outside"),
        board.create("overspend", assignee="outside", budget="1"),
    )
    late = board.create("late", assignee="mute", max_runtime="2s", max_retries=1)
    kanban.gateway()
    children = [pid_in(workspace(board, card) / "child") for card in (cancelled, costly, late)]
    board.cancel(cancelled.id)
    assert "cost $2.00; its limit is $1.00" in reaches(board, costly, "blocked").block_reason
    reaches(board, late, "blocked")
    assert (outcomes(board, cancelled), outcomes(board, late)) == (["cancelled"], ["timed_out"])
    assert not any(map(alive, children))


def test_an_agent_that_cannot_work_gives_a_clear_error_with_its_stderr(board, kanban):
    expected = {
        f"{AGENT} --logged-out": ("needs authentication", "Its stderr: run `agent login`"),
        "no-such-agent": ("exited with code 127", "not found"),
        "sleep 100 & echo Usage; echo bad flag >&2; exit 3": ("code 3", "not ACP: Usage", "Its stderr: bad flag"),
        "seq 200; sleep 100": ("does not speak ACP",),
        """read x; echo '{"jsonrpc": "2.0", "id": 0, "result": 5}'; sleep 100""": ("a reply that is not ACP",),
    }
    cards = {}
    for number, command in enumerate(expected):
        board.profiles_create(f"p{number}", acp=command)
        cards[command] = board.create("card", assignee=f"p{number}", max_retries=1)
    kanban("dispatch")
    for command, phrases in expected.items():
        reason = now(board, cards[command]).block_reason
        assert all(phrase in reason for phrase in phrases), reason


@pytest.mark.parametrize("options", [{"command": "true"}, {"acp_allow": "wrte"}, {"api_key_env": "KEY"}])
def test_settings_that_an_agent_cannot_have_are_refused(board, options):
    with pytest.raises(CrewboardError, match=r"(?i)acp"):
        board.profiles_create("outside", acp=AGENT, **options)
