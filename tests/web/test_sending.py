"""The one way in which pages send verbs, stay live and keep drafts, tried on a page of the tests' own."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import uvicorn
from fastapi import Request
from jinja2 import ChoiceLoader, DictLoader
from playwright.sync_api import expect

from crewboard.web import app, templating
from crewboard.web.request_session import RequestSession
from tests.support.browser import held_back, intercept
from tests.support.kernel import ask

TRIAL = """
{% extends "base.html" %}
{% block main %}
<form id="new" {{ sends("create", {"triage": true}) }}>
  <input name="title"><input type="file" name="attach"><button>Add</button>
</form>
<p id="moment" data-live>{{ moment | local }}</p>
<div id="cards" data-live>
  {% for task in cards() if task.title != "Hidden" %}
  <section id="{{ task.id }}" data-state="{{ state(task) }}">
    <h2>{{ task.title }}</h2>
    <form {{ sends("respond", {"task_id": task.id}, done="Answered.") }}>
      <textarea name="words" data-enter></textarea>
    </form>
    <select name="priority" {{ sends("edit", {"task_id": task.id}) }}>
      {% for level in range(3) %}<option{{ " selected" if level == task.priority }}>{{ level }}</option>{% endfor %}
    </select>
    <button {{ sends("archive", {"task_ids": [task.id]}, confirm="Put it away?") }}>Archive</button>
  </section>
  {% endfor %}
</div>
<details><summary>More</summary><div id="pane" data-live="/trial/pane"></div></details>
{% endblock %}
"""


@pytest.fixture
def trial(board, new_page, monkeypatch):
    """A page that shows TRIAL, from the real application."""
    loader = ChoiceLoader([DictLoader({"trial.html": TRIAL}), templating.templates.loader])
    monkeypatch.setattr(templating.templates, "loader", loader)
    application = app.create(board)

    def state(task):
        offer = board.show(task.id).offer
        return offer.state if offer else ""

    @application.get("/trial")
    def whole(request: Request, session: RequestSession):
        return templating.page(request, session, "trial.html", cards=board.list, state=state, moment=0)

    @application.get("/trial/pane")
    def pane():
        return len(board.list())

    board.home.make()
    board.home.dashboard_token.write_text("trial-token")
    server = uvicorn.Server(uvicorn.Config(application, log_level="error"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        page = new_page(timezone_id="Asia/Shanghai")
        try:
            page.goto(f"http://127.0.0.1:{listener.getsockname()[1]}/trial?token=trial-token")
            expect(page.locator("#health")).to_have_attribute("data-state", "good")
            yield page
        finally:
            page.close()
            server.should_exit = True
            thread.join()


def lose_next_reply(page, path):
    lost = []

    def lose(route):
        if lost:
            route.continue_()
            return
        lost.append(route.fetch())
        route.abort()

    intercept(page, f"**{path}?*", lose)


def forgive(page, words):
    page.errors[:] = [error for error in page.errors if words not in error]


def test_a_lost_reply_and_another_enter_make_one_card_also_after_a_reload(board, trial):
    trial.locator("#new [name=title]").fill("One")
    lose_next_reply(trial, "/api/create")
    trial.keyboard.press("Enter")
    expect(trial.locator("#new .refusal")).to_contain_text("did not answer")
    lose_next_reply(trial, "/api/create")
    with trial.expect_event("requestfailed"):
        trial.keyboard.press("Enter")
    trial.reload()
    expect(trial.locator("#new [name=title]")).to_have_value("One")
    trial.locator("#new [name=title]").press("Enter")
    expect(trial.locator("#new [name=title]")).to_have_value("")
    expect(trial.locator(".refusal")).to_have_count(0)
    assert [one.title for one in board.list()] == ["One"]
    forgive(trial, "ERR_FAILED")


def test_a_press_before_the_scripts_have_come_waits_for_them_and_acts_once(board, trial):
    with held_back(trial, "**/send.js"):
        trial.reload(wait_until="commit")
        trial.locator("#new [name=title]").fill("Early")
        trial.keyboard.press("Enter")
        trial.keyboard.press("Enter")
    expect(trial.locator("#cards h2")).to_have_text(["Early"])
    assert "Early" not in trial.url


def test_the_second_click_of_two_does_not_press_what_took_the_buttons_place(trial):
    pause = trial.locator("#pause")
    posts = []
    trial.on("request", lambda request: request.method == "POST" and posts.append(request.url.split("/api/")[1]))
    pause.click()
    expect(pause).to_have_text("Resume")
    expect(pause).not_to_have_attribute("aria-busy", "true")
    trial.mouse.down(click_count=2)
    trial.mouse.up(click_count=2)
    trial.locator("#nudge").click()
    expect(trial.locator(".toast")).to_be_visible()
    assert posts == ["pause?board=default", "nudge?board=default"]


def test_pause_works_again_after_its_reply_was_lost(board, trial):
    lose_next_reply(trial, "/api/pause")
    trial.locator("#pause").click()
    expect(trial.locator(".toast")).to_contain_text("did not answer")
    expect(trial.locator("#pause")).to_have_text("Resume")
    board.resume()
    trial.get_by_role("button", name="Pause").click()
    expect(trial.locator("#paused")).to_be_visible()
    forgive(trial, "ERR_FAILED")


def test_an_answer_begun_for_an_earlier_question_does_not_answer_the_next(board, trial):
    task = board.create("Asks")
    ask(board, task, "Which region?")
    section = trial.locator(f"#{task.id}")
    expect(section).to_have_attribute("data-state", board.show(task.id).offer.state)
    section.locator("textarea").fill("Europe")
    board.unblock(task.id)
    ask(board, task, "Which colour?")
    expect(section).to_have_attribute("data-state", board.show(task.id).offer.state)

    trial.keyboard.press("Enter")
    expect(section.locator("textarea")).to_have_value("")
    shown = board.show(task.id)
    assert (shown.task.status, shown.comments[-1].body) == ("blocked", "Europe")
    expect(trial.get_by_text("Answered.", exact=True)).to_have_count(0)
    section.locator("textarea").fill("Green")
    trial.keyboard.press("Enter")
    expect(trial.get_by_text("Answered.", exact=True)).to_be_visible()


def test_a_refusal_stays_in_its_form_through_updates_with_the_draft(board, trial):
    task = board.create("Asks")
    section = trial.locator(f"#{task.id}")
    section.locator("textarea").fill("   ")
    trial.keyboard.press("Enter")
    expect(section.locator(".refusal")).to_be_visible()
    board.edit(task.id, title="Asks again")
    expect(section.locator("h2")).to_have_text("Asks again")
    expect(section.locator(".refusal")).to_be_visible()
    expect(section.locator("textarea")).to_have_value("   ")
    forgive(trial, "400")


def test_a_draft_outlasts_a_reload_and_its_cards_leaving_and_leaves_no_ghost(board, trial):
    task = board.create("Leaves")
    trial.locator("#cards textarea").fill("half an ans")
    trial.reload()
    expect(trial.locator("#cards textarea")).to_have_value("half an ans")
    trial.get_by_role("button", name="Archive").click()
    trial.get_by_role("button", name="Go back").click()
    assert board.show(task.id).task.status != "archived"
    board.edit(task.id, title="Hidden")
    expect(trial.locator("#cards section")).to_have_count(0)
    board.edit(task.id, title="Back")
    expect(trial.locator("#cards textarea")).to_have_value("half an ans")
    trial.get_by_role("button", name="Archive").click()
    trial.get_by_role("alertdialog").get_by_role("button", name="Archive").click()
    expect(trial.locator("#cards section")).to_have_count(0)


def test_neither_a_compositions_enter_nor_a_selects_arrow_sends(board, trial):
    task = board.create("Keys")
    posts = []
    trial.on("request", lambda request: request.method == "POST" and posts.append(request.url.split("/api/")[1]))
    keyboard = trial.context.new_cdp_session(trial)
    for field in ("#cards textarea", "#new [name=title]"):
        trial.locator(field).focus()
        keyboard.send("Input.imeSetComposition", {"text": "nihao", "selectionStart": 5, "selectionEnd": 5})
        trial.keyboard.press("Enter")
        keyboard.send("Input.insertText", {"text": "你好"})
    select = trial.locator("#cards select")
    select.press("ArrowDown")
    select.press("Tab")
    expect(select).to_have_value("0")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        select.press(key)
    expect(select.locator("[selected]")).to_have_text("2")
    assert posts == ["edit?board=default"]
    assert board.show(task.id).task.priority == 2


def test_a_form_sends_its_files_a_pane_loads_when_opened_and_times_are_the_viewers(board, trial):
    trial.get_by_text("More", exact=True).click()
    expect(trial.locator("#pane")).to_have_text("0")
    trial.locator("#new [name=title]").fill("With a file")
    trial.locator("#new [type=file]").set_input_files({"name": "说明.txt", "mimeType": "text/plain", "buffer": b"hi"})
    trial.get_by_role("button", name="Add", exact=True).click()
    expect(trial.locator("#pane")).to_have_text("1")
    assert [file.name for file in board.show(board.list()[0].id).files] == ["说明.txt"]
    expect(trial.locator("#moment")).to_have_text("1970-01-01 08:00:00")


def test_a_repeated_key_acts_once_for_any_verb_also_after_a_restart(database, board, model, dashboard):
    def post(verb, key, **arguments):
        return dashboard.http.post(f"/api/{verb}", json=arguments, headers={"Idempotency-Key": key})

    made = post("create", "a", title="Once").json()["id"]
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: post("comment", "b", task_id=made, body="Hi").text, range(4)))
    assert len(set(replies)) == 1
    assert post("comment", "c", task_id="t_00000000", body="Again").status_code == 404
    assert post("comment", "c", task_id=made, body="Again").status_code == 200
    assert [comment.body for comment in board.show(made).comments] == ["Hi", "Again"]
    board.pause()
    goal = post("goal", "d", goal="Write it").json()["id"]
    board.cancel([made, goal])
    board.cron_add("@daily", "Daily", name="daily")
    spending = {
        "reply": {"task_id": goal, "text": "Shorter"},
        "retry": {"task_id": made},
        "cron/run": {"name": "daily"},
    }
    for verb, arguments in spending.items():
        post(verb, "e", **arguments).raise_for_status()
    board.cancel([task.id for task in board.list()])
    dashboard.restart()
    assert post("create", "a", title="Once").json()["id"] == made
    assert post("goal", "d", goal="Write it").json()["id"] == goal
    for verb, arguments in spending.items():
        assert "not done again" in post(verb, "e", **arguments).text
    assert board.list() == []
