"""The goal box, a goal's page, the inbox and the full form for a card."""

import json
import re
import threading
from html import unescape

import pytest
from playwright.sync_api import expect

from crewboard import Board
from crewboard.board import landing_outcomes, landings, merge_queue, tasks
from crewboard.domain import reasons
from crewboard.domain.states import Awaiting, Status
from crewboard.services.task_options import OPTIONS
from tests.support import browser, team
from tests.support.model import call

GOAL = "给客户写一份市场报告"
CHANGE = "只写欧洲"
SHORTER = "shorter, please"


def visit(page, dashboard, path):
    page.goto(dashboard.link)
    page.goto(dashboard.url + path)


def test_a_goal_is_changed_halfway_and_then_made_shorter(board, model, dashboard, page, tmp_path):
    changed = threading.Event()

    def script(request):
        if request.title in (GOAL, SHORTER):
            if request.title == GOAL and CHANGE in request.text:
                changed.set()
                return call("kanban_complete", summary="已改为只写欧洲。")
            step = call("kanban_create", title="长报告" if request.title == GOAL else "短报告", assignee="writer")
            return step + call("kanban_complete", summary="先写，再交。")
        changed.wait(120)
        report = call("write_report", path="report.pdf", title=request.title, markdown="欧洲市场在增长。")
        return report + call("kanban_complete", summary=f"{request.title}写好了", artifacts=["report.pdf"])

    model.script = script
    (tmp_path / "客户.csv").write_text("a,b")
    visit(page, dashboard, "/goals")
    box = page.locator("#goal-box")
    box.get_by_text("Options").click()
    box.locator("[type=file]").set_input_files(tmp_path / "客户.csv")
    box.get_by_label("Tenant").fill("acme")
    box.get_by_label("Budget").fill("lots")
    box.get_by_label("Goal").fill(GOAL)
    box.get_by_label("Goal").press("Enter")
    expect(box.get_by_role("alert")).to_contain_text("not a budget")
    page.errors.clear()
    box.get_by_label("Budget").fill("500k")
    box.get_by_label("Goal").press("Enter")

    expect(page.locator("#conversation")).to_contain_text("先写，再交。", timeout=90_000)
    expect(page.locator("#plan")).to_contain_text("长报告")
    page.get_by_label("Reply").fill(CHANGE)
    page.get_by_label("Reply").press("Enter")
    expect(page.locator("#result")).to_contain_text("长报告写好了", timeout=90_000)
    expect(page.locator("#conversation")).to_contain_text("已改为只写欧洲。")
    expect(page.get_by_alt_text("The first page of report.pdf")).not_to_have_js_property("naturalWidth", 0)
    assert browser.serious_faults(page) == []
    pdf = page.get_by_role("link", name="Download report.pdf").get_attribute("href")
    assert dashboard.http.get(pdf).content.startswith(b"%PDF")

    page.get_by_label("Reply").fill(SHORTER)
    page.get_by_label("Reply").press("Enter")
    expect(page.locator("#result")).to_contain_text("短报告写好了", timeout=90_000)
    expect(page.locator("#conversation")).to_contain_text("长报告写好了")
    told = next(request.context for request in model.requests if request.title == SHORTER)
    assert all(words in told for words in (GOAL, CHANGE, "长报告写好了", "report.pdf", "客户.csv"))
    (second,) = board.list(search=SHORTER)
    assert (second.tenant, second.budget_tokens) == ("acme", 500_000)
    assert re.findall(r'href="/goals/(t_\w+)[^>]*>(.*?)<', dashboard.http.get("/goals").text) == [(second.id, GOAL)]


def test_a_reply_brings_its_files_to_the_latest_version(board, model):
    team.add_people(board)
    first = board.goal(GOAL, tenant="acme")

    def reply(name):
        arguments = json.dumps({"task_id": first.id, "text": f"Use {name}"})
        sent = client.post("/api/upload/reply", data={"arguments": arguments}, files={"attach": (name, b"a,b")})
        return sent.raise_for_status().json()["id"]

    with team.client_of(board, "client") as client:
        assert reply("one.csv") == first.id
        board.cancel([first.id])
        second = reply("two.csv")
        assert reply("three.csv") == second != first.id
        shown = client.get(f"/goals/{first.id}").text
    assert [file.name for file in board.attachments(second)] == ["two.csv", "three.csv"]
    assert re.findall(r"download>(.*?)<", shown) == ["one.csv", "two.csv", "three.csv"]


def asking(board, title, **options):
    task = board.create(title, assignee="writer", **options)
    with Board(board.board, run_id=board.claim(task.id).current_run_id) as worker:
        worker.block(task.id, "Which colour?", choices=["red", "blue"])
    return task


def in_review(board, title, reviewer):
    task = board.create(title, assignee="writer", reviewer=reviewer)
    with Board(run_id=board.claim(task.id).current_run_id) as worker:
        worker.complete(task.id, summary="Here it is.")
    return task


def waiting_to_land(board, title):
    task = board.create(title)
    with board.write() as tx:
        tasks.update(tx, task, status=Status.TODO, awaiting=Awaiting.LAND, project="shop")
        landings.put(tx, landings.Landing(task.id, "shop", held=reasons.words("main has unsaved changes")))
    return task


def test_the_inbox_takes_choices_for_every_board_and_its_count_is_everywhere(board, dashboard, page):
    dashboard.stop()
    for name in ("writer", "critic"):
        board.profiles_create(name, command="true")
    board.boards_create("other")
    review = in_review(board, "Mine to review", "human")
    in_review(board, "With an agent", "critic")
    board.pause()
    with Board("other") as other:
        question = asking(other, "Paint it")
        other.pause()
        dashboard.start()
        visit(page, dashboard, "/?q=nothing")
        expect(page).to_have_title(re.compile(r"^\(2\) "))
        held = board.create("Held", initial_status="blocked")
        expect(page.locator("#inbox-count")).to_have_text("3")

        page.get_by_role("link", name="Inbox").click()
        expect(page.get_by_role("article")).to_have_count(3)
        assert browser.serious_faults(page) == []
        page.get_by_role("article", name="Paint it").get_by_role("button", name="blue").click()
        expect(page).to_have_title(re.compile(r"^\(2\) Inbox"))
        assert other.show(question.id).comments[0].body == "blue"
    page.get_by_label("Note").fill("Well done")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#inbox-count")).to_have_text("1")
    page.get_by_role("button", name="Cancel card").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Cancel card").click()
    expect(page.locator("#inbox")).to_contain_text("Nothing needs you")
    expect(page).to_have_title(re.compile(r"^Inbox"))
    assert board.show(review.id).comments[0].body == "Well done"
    assert [board.show(one.id).task.ending for one in (review, held)] == ["succeeded", "cancelled"]


def test_each_person_is_shown_only_what_they_can_settle(board, repo):
    team.add_people(board)
    board.projects_add(str(repo), name="shop", land="merge")
    asking(board, "ASKED", tenant="acme")
    in_review(board, "NAMED", "a-reviewer")
    board.create("HELD", initial_status="blocked")
    landing = waiting_to_land(board, "LANDING")
    expected = {
        "viewer": set(),
        "reviewer": {"ASKED", "NAMED"},
        "member": {"ASKED", "HELD", "LANDING"},
        "client": {"ASKED"},
    }
    for kind, titles in expected.items():
        with team.client_of(board, kind) as client:
            assert set(re.findall(r">([A-Z]{4,})</a></h2>", client.get("/inbox").text)) == titles
            assert re.findall(r"\d+", client.get("/inbox/count").text) == ([str(len(titles))] if titles else [])
            assert ('id="goal-box"' in client.get("/goals").text) == (kind in ("member", "client"))
            assert 'name="verify"' not in client.get("/new").text

    with team.client_of(board, "admin") as client:
        assert "main has unsaved changes" in client.get("/inbox").text
        with board.write() as tx:
            landing_outcomes.landed(tx, landings.get(tx, landing.id), "main", "abc123")
        assert "main abc123" in client.get(f"/goals/{landing.id}").text


def test_a_member_tries_a_held_landing_now(board, repo):
    team.add_people(board)
    board.projects_add(str(repo), name="shop", land="merge")
    task = waiting_to_land(board, "LANDING")
    with team.client_of(board, "member") as client:
        arguments = re.search(r'data-send="/api/promote" data-args="([^"]*)"', client.get("/inbox").text)[1]
        client.post("/api/promote", json=json.loads(unescape(arguments))).raise_for_status()
    with board.read() as tx:
        assert [one.task_id for one in merge_queue.queued(tx, "shop", only_due=True) if not one.held] == [task.id]


@pytest.mark.parametrize("kind", ["member", "client"])
def test_a_member_gets_a_new_version_of_a_projects_goal_but_starts_none(board, model, repo, kind):
    team.add_people(board)
    board.projects_add(str(repo), name="shop")
    first = board.goal(GOAL, tenant="acme", project="shop")
    board.cancel([first.id])
    with team.client_of(board, kind) as client:
        second = client.post("/api/reply", json={"task_id": first.id, "text": SHORTER}).raise_for_status().json()
        assert client.post("/api/goal", json={"goal": GOAL, "tenant": "acme", "project": "shop"}).status_code == 403
    task = board.show(second["id"]).task
    assert (task.follows, task.project, task.tenant) == (first.id, "shop", "acme")


def test_the_card_form_has_every_option_and_picks_parents_by_search(board, dashboard, page):
    parents = [board.create(title) for title in ("Read the tides", "Count the boats", "Unrelated")]
    assert "Higher goes first" not in dashboard.http.get("/new", headers={"Accept-Language": "zh"}).text
    visit(page, dashboard, "/new")
    form = page.locator("#card-form")
    assert {name.removesuffix("[]") for name in re.findall(r'name="(.*?)"', form.inner_html())} >= OPTIONS.keys()
    form.get_by_label("Title").fill("Report")
    for words in ("tides", "boats"):
        form.get_by_label("Parents").fill(words)
        form.get_by_role("checkbox", name=words).check()
    form.get_by_text("More options").click()
    form.get_by_label("Quorum").fill("1")
    form.get_by_label("Time limit").fill("2h")
    form.get_by_label("Only an idea").check()
    page.reload()
    expect(form.get_by_role("checkbox", name="tides")).to_be_checked()
    assert browser.serious_faults(page) == []
    form.get_by_role("button", name="Create").click()
    page.wait_for_url(re.compile("card=t_"))

    shown = board.show(board.list(search="Report")[0].id)
    assert (shown.task.quorum, shown.task.max_runtime_seconds, shown.task.status) == (1, 7200, "triage")
    assert set(shown.parents) == {parent.id for parent in parents[:2]}
