import re
import time
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import combinations, pairwise
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from crewboard import Board
from crewboard.board import spending, tasks
from crewboard.domain.records import Task
from crewboard.domain.spend import Spend
from crewboard.domain.states import Ending, Status
from crewboard.services import charts
from crewboard.web import graph_layout, timeline_layout
from crewboard.web.time_axis import TimeAxis
from tests.agent.wire import responses_call, responses_reply
from tests.support.cli import until
from tests.support.model import call, error
from tests.support.workers import reaches

VIEWS = ("/graph", "/timeline", "/spend", "/profiles")
TITLE = "<img src=x onerror=alert(1)> 调研 " + "long" * 20


@pytest.fixture
def any_board(database):
    with Board() as opened:
        yield opened


def load(board, count, pairs, done=0):
    """Cards numbered from 0, of which the first `done` have succeeded and the next is ready."""
    ids = [f"t_{number:08x}" for number in range(count)]
    with board.write() as tx:
        for number, task_id in enumerate(ids):
            task = Task(task_id, f"Card {number}", created_at=number)
            if number < done:
                task.status, task.ending, task.completed_at = Status.DONE, Ending.SUCCEEDED, number
            elif number == done:
                task.status = Status.READY
            tasks.insert(tx, task, None)
        tx.many("INSERT INTO links VALUES (?, ?, ?)", [(ids[a], ids[b], int(a < done)) for a, b in pairs])
    return ids


def finish(board, title, used, **options):
    board.profiles_create(options["assignee"])
    task = board.claim(board.create(title, **options).id)
    with board.write() as tx:
        spending.record(tx, task, task.assignee, used)
    return board.complete([task.id], summary="ok")[0]


def add_runs(board, task, *runs):
    """Each run is its outcome, its start and its length."""
    with board.write() as tx:
        tx.many(
            """INSERT INTO runs (task_id, profile, status, outcome, started_at, ended_at, lease_seconds, lease_ends_at)
               VALUES (?, 'writer', 'done', ?, ?, ?, 1, 1)""",
            [(task.id, outcome, start, start + length) for outcome, start, length in runs],
        )


def test_long_chain_is_drawn_around_the_card_that_is_next(board):
    ids = load(board, 10_000, pairwise(range(10_000)), done=5000)
    for focus, wanted in ((None, ids[4999:5002]), (ids[-1], ids[-3:])):
        excerpt = charts.excerpt(board, focus)
        [drawing] = graph_layout.draw(excerpt)
        drawn = [node.task.id for node in sorted(drawing.nodes, key=lambda node: node.x)]
        assert excerpt.partial and len(drawn) == charts.MOST_CARDS
        assert drawn == sorted(drawn) and set(wanted) <= set(drawn)


def test_wide_join_is_drawn_and_counts_the_parents_left_out(board):
    ids = load(board, 10_001, [(number, 10_000) for number in range(10_000)])
    for focus in (None, ids[-1], ids[7000]):
        excerpt = charts.excerpt(board, focus)
        assert len(excerpt.tasks) == charts.MOST_CARDS
        assert excerpt.beyond == {ids[-1]: 10_000 - len(excerpt.links)}


def test_graph_flows_rightwards_and_holds_only_connected_cards(any_board):
    ids = load(any_board, 9, [(0, 1), (0, 2), (1, 3), (2, 3), (0, 3), (5, 6)], done=1)
    with any_board.write() as tx:
        tx.rows("UPDATE tasks SET part_of = ? WHERE id IN (?, ?)", ids[7], ids[5], ids[6])
    excerpt = charts.excerpt(any_board, None)
    tree, diamond = graph_layout.draw(excerpt)
    assert not excerpt.partial
    assert [node.task.id for node in diamond.nodes] == ids[:4]
    assert [(edge.source.task.id, edge.subtask) for edge in tree.edges] == [(ids[6], True), (ids[5], False)]
    assert all(edge.source.x < edge.target.x for edge in diamond.edges + tree.edges)
    assert all((a.x, a.y) != (b.x, b.y) for a, b in combinations(diamond.nodes, 2))
    assert {task.id for task in charts.excerpt(any_board, ids[7]).tasks} == set(ids[5:8])


def spend_at(board, moment, usd):
    card = board.create("earlier", triage=True)
    with board.write() as tx:
        spending.record(SimpleNamespace(now=moment, rows=tx.rows), card, "writer", Spend(1, 1, 1, usd))


@pytest.mark.parametrize("name", ["Asia/Kathmandu", "America/Los_Angeles"])
def test_a_day_of_spend_starts_at_the_zones_midnight(board, name):
    zone = ZoneInfo(name)
    midnight = datetime.now(zone).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=2)
    spend_at(board, midnight.timestamp() - 1, 1)
    spend_at(board, midnight.timestamp(), 2)
    days = charts.report(board, 7, zone).days
    costs = {day: one.spend.cost_usd for day, one in days.items() if one.spend.requests}
    assert costs == {midnight.date() - timedelta(days=1): 1, midnight.date(): 2}


def test_report_sums_the_period_by_day_profile_and_tenant(any_board):
    finish(any_board, "a", Spend(1, 100, 10, 0.5), assignee="writer", tenant="acme")
    finish(any_board, "b", Spend(2, 200, 20, None), assignee="coder")
    any_board.cancel([any_board.create("dropped", assignee="coder").id])
    spend_at(any_board, time.time() - 8 * 86400, 9)
    week = charts.report(any_board, 7, None)
    assert week.total == charts.Output(2, Spend(3, 300, 30, 0.5, unpriced_tokens=220))
    assert len(week.days) == 7 and sum(day.done for day in week.days.values()) == 2
    assert week.profiles["writer"] == week.tenants["acme"] == charts.Output(1, Spend(1, 100, 10, 0.5))
    assert week.profiles["coder"] == week.tenants[""] == charts.Output(1, Spend(2, 200, 20, unpriced_tokens=220))
    assert charts.report(any_board, 30, None).total.spend.cost_usd == 9.5
    assert any_board.stats(period="7d").spend == week.total.spend
    assert any_board.stats(period="7d").spend_by_profile["writer"].cost_usd == 0.5
    assert any_board.stats(period="30d").spend.cost_usd == any_board.stats().spend.cost_usd == 9.5


def test_timeline_keeps_live_runs_and_stacks_those_that_overlap(any_board):
    any_board.profiles_create("writer")
    live = any_board.claim(any_board.create("slow", assignee="writer").id)
    with any_board.write() as tx:
        tx.rows("UPDATE runs SET started_at = ?", tx.now - 7200)
        tx.many(
            """INSERT INTO runs (task_id, profile, status, outcome, started_at, ended_at, lease_seconds, lease_ends_at)
               VALUES (?, 'writer', 'failed', 'failed', ?, ?, 1, 1)""",
            [(live.id, tx.now - ago * 7 - 5, tx.now - ago * 7) for ago in range(500, 0, -1)],
        )
    hour = charts.activity(any_board, 3600)
    first, *rest = timeline_layout.lanes(hour, TimeAxis(hour))["writer"].bars
    assert hour.partial and len(hour.runs) == charts.MOST_RUNS
    assert (first.tone, first.left, first.width, first.row) == ("running", 0, 100, 0)
    assert {(bar.tone, bar.row) for bar in rest} == {("failed", 1)}
    quarter = charts.activity(any_board, 900)
    assert not quarter.partial and len(quarter.runs) == 1 + 900 // 7


def test_timeline_keeps_a_periods_failures_and_counts_a_goals_time(any_board):
    now = int(time.time())
    goal, part, other = (any_board.create(title) for title in ("goal", "part", "other"))
    with any_board.write() as tx:
        tx.rows(
            "UPDATE tasks SET part_of = ?, root_id = ?, created_at = ? WHERE id = ?",
            goal.id,
            goal.id,
            now - 3010,
            part.id,
        )
    add_runs(any_board, part, ("crashed", now - 3000, 20), ("completed", now - 2900, 40))
    add_runs(any_board, other, *[("completed", now - 2000 + number, 1) for number in range(charts.MOST_RUNS)])
    hour = charts.activity(any_board, 3600)
    assert hour.partial and [run.outcome for run in hour.runs if run.task_id == part.id] == ["crashed"]
    its = charts.activity(any_board, 3600, goal.id)
    axis = TimeAxis(its)
    lane = timeline_layout.lanes(its, axis)["writer"]
    assert its.goals == {goal.id: "goal"}
    assert (lane.busy, lane.waiting, axis.busy, axis.idle) == (60, 90, 60, 80)


def test_timeline_is_readable_and_a_blocked_card_is_in_view(board, dashboard, page):
    ids = load(board, 300, [(0, number) for number in range(1, 300)], done=1)
    board.block(ids[-1], "Which region?")
    yesterday = int(time.time()) - 80_000
    part, other = board.create("part"), board.create("other")
    with board.write() as tx:
        tx.rows("DELETE FROM runs")
        tx.rows("UPDATE tasks SET part_of = ?, root_id = ? WHERE id = ?", ids[0], ids[0], part.id)
    add_runs(board, part, ("failed", yesterday, 0.01), ("completed", yesterday + 0.02, 20))
    add_runs(board, other, ("completed", yesterday + 79_000, 20))
    page.goto(dashboard.link)
    for focus in ("", f"?task={ids[0]}"):
        page.goto(f"{dashboard.url}/graph{focus}")
        expect(page.locator(f"#node-{ids[-1]}")).to_be_in_viewport()
        expect(page.locator(".flow-blocked")).to_contain_text("Which region?")

    page.goto(f"{dashboard.url}/timeline?span=24h")
    bars = page.locator(".run-bar.tone-done")
    width = bars.first.bounding_box()["width"]
    assert width > 400
    page.locator(".run-bar.tone-failed").hover()  # refused if another bar covers it
    expect(page.locator("#setbacks li")).to_contain_text(["part"])
    page.press("#zoom-4", "Enter")
    expect(page.locator("#zoom-4")).to_have_attribute("aria-current", "true")
    assert bars.first.bounding_box()["width"] > 4 * width
    page.select_option("#timeline-goal", label="Card 0")
    page.get_by_role("button", name="Filter").click()
    expect(bars).to_have_text(["part"])
    page.click("#span-7d")
    expect(bars).to_have_text(["part"])

    headers = {"Cookie": "kanban-zone=Asia/Kathmandu", "Accept-Language": "zh"}
    theirs = dashboard.http.get("/timeline", headers=headers).text
    assert f">{datetime.fromtimestamp(yesterday, ZoneInfo('Asia/Kathmandu')):%m-%d %H:%M}" in theirs
    assert "失败的运行" in theirs


def test_real_runs_show_their_prices_and_a_rejected_key(board, model, dashboard, page):
    def script(request):
        if request.path.endswith("/responses"):  # 1,000 tokens in and 100 out
            reply = responses_reply(request, responses_call("kanban_complete", summary="ok"))
            return replace(reply, body=reply.body.replace(b'"cached_tokens": 0', b'"cached_tokens": 800'))
        if request.title == "refused":
            return error(401, "Incorrect API key provided")
        return call("kanban_complete", summary="ok").using(1_000_000, 10_000, cached=800_000)

    model.script = script
    board.config_set("OPENAI_API_KEY", "sk-made-up-for-a-test")
    board.config_set("tree_tokens", "100000000")
    board.profiles_create("own", input_usd=10, cached_usd=1, output_usd=20)
    board.profiles_create("listed", model="openai:gpt-5.4", base_url=model.url)  # $2.50, $0.25 cached and $15 a million
    board.profiles_create("local")
    for name in ("own", "listed", "local"):
        last = board.create(name, assignee=name, tenant="acme")
        reaches(board, last, "done")
    page.goto(dashboard.link)
    page.goto(f"{dashboard.url}/spend")
    costs = page.locator(".ranking td:last-child")
    expect(costs).to_have_text(["$3.00", "$0.0022", "unknown", "$3.00 + unknown"])
    expect(page.locator("#cost strong")).to_have_text("$3.00 + unknown")
    expect(page.locator("#tokens .figure")).to_contain_text("2M in (1.6M cached), 20.1k out")
    assert str(board.stats().spend).endswith("$3.00 and 1,010,000 tokens of unknown price")

    page.goto(f"{dashboard.url}/graph")
    refused = board.create("refused", assignee="local", parents=[last.id])
    until(lambda: any(run.ended_at for run in board.runs(refused.id)), "the refusal", 60)
    expect(page.locator(".node.troubled .node-status")).to_have_text("key rejected")
    expect(page.locator(".role-trouble")).to_contain_text("Incorrect API key provided")
    page.goto(f"{dashboard.url}/timeline")
    expect(page.locator("#setbacks")).to_contain_text("Incorrect API key provided")
    assert "rate limited" not in page.content()


def test_views_go_from_empty_to_live_and_fit_a_phone(board, dashboard, page):
    for view in VIEWS:
        assert 'class="empty"' in dashboard.http.get(view).text
    assert dashboard.http.get("/graph?task=t_00000000").status_code == 404
    refused = dashboard.http.get("/spend?span=forever")
    assert refused.is_client_error and "7d, 30d, 90d" in refused.text

    page.goto(dashboard.link)
    page.goto(f"{dashboard.url}/graph")
    parent = finish(board, TITLE, Spend(1, 1000, 500, 1.25), assignee="writer", tenant="北京")
    child = board.create("Publish", parents=[parent.id])
    expect(page.locator(".node-title")).to_have_text([TITLE, "Publish"])
    page.focus(f"#node-{child.id}")
    board.block(child.id, "Where to?")
    expect(page.locator(".node-status")).to_have_text(["done", "blocked"])
    expect(page.locator(f"#node-{child.id}")).to_be_focused()
    page.click(f"#node-{child.id}")
    expect(page.locator("#drawer")).to_contain_text("Where to?")

    page.set_viewport_size({"width": 390, "height": 800})
    for view, shown in zip(VIEWS, ("1 of 2 done", TITLE[:40], "北京 1 1.5k $1.25", "Cost $1.25"), strict=True):
        page.goto(dashboard.url + view)
        words = re.compile(r"\s*".join(map(re.escape, shown.split())))
        expect(page.locator("#insight")).to_contain_text(words)
        assert page.locator("main").evaluate("main => main.scrollWidth") <= 390


def test_spend_that_was_not_reported_is_shown_as_unknown(board, dashboard):
    finish(board, "a", Spend(3, unknown_requests=3), assignee="writer")
    assert "unknown tok" in dashboard.http.get("/").text
    assert "3 requests of unknown size" in dashboard.http.get("/spend").text
    finish(board, "b", Spend(1, 1000, 500), assignee="coder")
    assert "1.5k + unknown" in dashboard.http.get("/spend").text


def test_a_card_and_its_drawer_show_a_partial_cost_and_a_providers_refusal_truly(board, dashboard):
    task = finish(board, "a", Spend(2, 1000, 500, 1.25, unknown_requests=1), assignee="writer")
    with board.write() as tx:
        tx.many("UPDATE runs SET outcome = ?, cost_usd = 1.25, unknown_requests = 1", [("rate_limited",)])
    drawer = dashboard.http.get(f"/cards/{task.id}/drawer").text
    assert "stopped by its provider" in drawer and "rate limited" not in drawer
    for html in (drawer, dashboard.http.get("/").text):
        assert html.count("$1.25") == html.count("$1.25 + unknown") > 0


def test_hosts_are_shown_and_the_top_bar_fits_every_width(board, dashboard, page):
    board.profiles_create("writer", command="true")
    page.goto(dashboard.link)
    page.get_by_text("Manage").click()
    page.get_by_role("link", name="Hosts").click()
    expect(page.locator(".role .chip")).to_have_text(["up", "writer"])
    for width in (320, 390, 800, 1001):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
