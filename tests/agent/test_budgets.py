import pytest

from crewboard import CrewboardError
from crewboard.domain.spend import budget
from tests.support.model import call, error

STEP = call("list_files").using(100_000, 0)


@pytest.fixture(autouse=True)
def roomy(agent):
    agent.board.profiles_edit("writer", context_tokens=10**7)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("5", (5, None)),
        ("＄０．５", (0.5, None)),
        ("2 USD", (2, None)),
        ("500K", (None, 500_000)),
        ("4.1M", (None, 4_100_000)),
        ("80 tokens", (None, 80)),
    ],
)
def test_budget_is_dollars_or_tokens(typed, meant):
    assert budget(typed) == meant


@pytest.mark.parametrize("typed", ["0", "-1", "lots", "1,50", "nan"])
def test_unclear_budget_is_refused(typed):
    with pytest.raises(CrewboardError, match="not a budget"):
        budget(typed)


@pytest.mark.parametrize(("given", "price", "requests"), [("250k", None, 3), ("0.5", None, 4), ("0.5", 1, 5)])
def test_budget_stops_a_run_whether_or_not_the_price_is_known(agent, given, price, requests):
    agent.board.profiles_edit("writer", input_usd=price, description="writes")
    details = agent.run(STEP, card=agent.card(budget=given))
    assert (details.task.status, details.spend.requests) == ("blocked", requests)
    assert "its budget" in details.task.block_reason
    agent.board.unblock(details.task.id)
    assert agent.run(STEP, card=details.task.id).spend.requests == 2 * requests


def test_budget_covers_the_tree_and_spend_is_summed_every_way(agent):
    agent.board.profiles_edit("writer", input_usd=2)
    plan = (call("kanban_create", title="part", assignee="writer") + call("kanban_wait")).using(100_000, 0)
    root = agent.run(plan, card=agent.card(budget="300k", tenant="acme"))
    assert agent.run(STEP, card=root.subtasks[0]).spend.requests == 2

    root, stats = agent.board.show(root.task.id), agent.board.stats()
    assert (root.task.status, root.spend.tokens, root.tree_spend.tokens) == ("blocked", 100_000, 300_000)
    assert stats.spend == stats.spend_by_profile["writer"] == stats.spend_by_tenant["acme"] == root.tree_spend
    assert stats.spend.cost_usd == pytest.approx(0.6)


def test_server_that_reports_no_usage_is_still_bounded(agent):
    assert agent.run(call("list_files").using(0, 0), card=agent.card(budget="1k")).task.status == "blocked"
    assert len(agent.model.requests) < 30


def test_estimated_usage_is_priced_so_that_a_budget_in_dollars_holds(agent, board, home):
    (home / "profiles/writer/profile.toml").write_text("input_usd = 1000")
    shown = agent.run(call("list_files").using(0, 0), card=agent.card(budget="1"))
    assert "its limit is $1.00" in shown.task.block_reason


def test_daily_limit_that_is_lowered_pauses_the_board_and_burns_no_runs(agent, board):
    agent.run(call("kanban_complete").using(500, 0))
    board.config_set("daily_tokens", "100")
    shown = agent.run(call("kanban_complete"))
    assert "the board is paused" in board.why(shown.task.id).reason


def test_run_that_got_past_an_outage_counts_towards_the_run_limit(agent, server, monkeypatch):
    monkeypatch.setattr("crewboard.board.outages._pause", lambda *_: 0)
    replies = iter([error(503, "down"), error(503, "down"), call("kanban_block", reason="?")])
    server.script = lambda request: next(replies)
    assert agent.run().task.attempts == 1


def test_card_that_names_its_profiles_model_has_its_prices(agent):
    agent.board.profiles_edit("writer", model="ollama:small", input_usd=1)
    assert agent.run(STEP, card=agent.card(budget="0.5", model="ollama:small")).spend.requests == 5
