"""A provider's trouble is not a card's failure, and is not endless either."""

from tests.support.cli import until
from tests.support.model import ScriptedModel, call, complete_at_once, error


def cards(board, count, title="work"):
    return [board.create(title, assignee="worker").id for _ in range(count)]


def test_rate_limit_pauses_the_provider_then_one_probe_frees_every_card(kanban, board, model):
    seen_alone = []

    def script(request):
        if request.monotonic < model.requests[0].monotonic + 1.9:
            return error(429, "slow down", {"Retry-After": "2"})
        if not seen_alone:
            seen_alone.append(board.stats().by_status["running"])
        return complete_at_once(request)

    model.script = script
    board.profiles_create("worker")
    kanban.gateway()
    ids = cards(board, 20)
    until(lambda: "slow down" in board.why(ids[-1]).reason)
    board.wait(ids, timeout=60)

    runs = [run for card in ids for run in board.runs(card)]
    assert {run.outcome for run in runs} == {"rate_limited", "completed"}
    paused_at = min(run.ended_at for run in runs)
    assert not [run for run in runs if paused_at < run.started_at < model.requests[0].time + 2]
    assert seen_alone == [1]
    assert len(model.requests) <= 28


def test_rejected_key_pauses_its_profile_until_the_key_changes(kanban, board, model):
    def script(request):
        good = request.headers["authorization"] == "Bearer the-right-key"
        return complete_at_once(request) if good else error(401, "Incorrect API key provided: the-wrong-key")

    model.script = script
    board.config_set("MY_KEY", "the-wrong-key")
    board.config_set("OTHER_KEY", "the-right-key")
    board.profiles_create("worker", api_key_env="MY_KEY", max_workers=1)
    board.profiles_create("other", api_key_env="OTHER_KEY")
    ids = cards(board, 3)
    kanban("dispatch")
    kanban.gateway()
    board.wait(board.create("unaffected", assignee="other").id, timeout=30)

    assert len(model.requests) == 2
    assert kanban("list", "--status", "ready").count("Incorrect API key provided: [secret]") == 3
    board.config_set("MY_KEY", "the-right-key")
    assert [card.failures for card in board.wait(ids, timeout=30)] == [0, 0, 0]


def test_long_outage_blocks_its_cards_and_unblock_tries_again(kanban, board, model):
    model.script = lambda request: error(402, "Insufficient Balance", {"Retry-After": "1"})
    board.config_set("outage_seconds", "1")
    board.profiles_create("worker", max_workers=1)
    kanban.gateway()
    ids = cards(board, 10)

    until(lambda: board.stats().by_status == {"blocked": 10})
    assert len(model.requests) <= 3
    assert "Insufficient Balance" in board.why(ids[-1]).reason
    model.script = complete_at_once
    board.unblock(ids)
    board.wait(ids, timeout=30)


def test_fallback_takes_over_and_one_bad_card_holds_up_no_other(kanban, board, model):
    def script(request):
        if request.title == "poison" or request.body["model"] == "strong":
            return error(503, "overloaded", {"Retry-After": "0.1"})
        return complete_at_once(request)

    model.script = script
    board.config_set("max_runs", "2")
    board.profiles_create("worker", max_workers=1)
    with ScriptedModel(script) as second:
        board.profiles_create("hedged", model="strong", base_url=second.url, fallback_model="spare")
        kanban.gateway()
        hedged = board.create("hedged", assignee="hedged").id
        board.wait(hedged, timeout=30)
    assert [(run.outcome, run.model) for run in board.runs(hedged)] == [("completed", "spare")]

    board.create("poison", assignee="worker", priority=9)
    board.wait(cards(board, 3), timeout=30)


def test_run_with_work_in_hand_waits_out_a_short_pause(kanban, board, model):
    replies = iter([call("list_files"), error(529, "busy", {"Retry-After": "0.2"}), call("kanban_complete")])
    model.script = lambda request: next(replies)
    board.profiles_create("worker")
    (card,) = cards(board, 1)
    kanban("dispatch")
    assert [run.outcome for run in board.runs(card)] == ["completed"]


def test_run_ends_with_the_providers_words_when_the_key_is_wrong(kanban, model):
    model.script = lambda request: error(401, "Incorrect API key provided")
    assert "Incorrect API key provided" in kanban.refused("run", "Write a haiku")


def test_key_that_is_corrected_in_the_environment_is_tried_at_once(kanban, board, model):
    right = "Bearer the-right-key"
    model.script = lambda r: complete_at_once(r) if r.headers["authorization"] == right else error(401, "Bad key")
    board.config_set("api_key_env", "MY_KEY")
    assert "Bad key" in kanban.refused("run", "Write a haiku", env={"MY_KEY": "the-wrong-key"})
    assert "did Write" in kanban("run", "--resume", board.list()[0].id, env={"MY_KEY": "the-right-key"})


def test_account_with_no_credit_holds_up_no_other(kanban, board, model):
    model.script = lambda r: error(402, "Insufficient Balance") if r.title == "work" else complete_at_once(r)
    board.profiles_create("worker")
    board.profiles_create("funded")
    kanban.gateway()
    [poor] = cards(board, 1)
    until(lambda: "Insufficient Balance" in board.why(poor).reason)
    assert board.wait(board.create("paid for", assignee="funded").id, timeout=30)[0].result == "did paid for"
