import re

from playwright.sync_api import expect

from crewboard import Status, Task
from crewboard.board import tasks, transitions
from crewboard.domain.states import BlockKind
from tests.support.kernel import ask
from tests.web.pages.test_board import card, drop_on, pick_up, reply, visit


def test_a_selection_is_what_is_shown_and_changes_in_one_request(board, dashboard, page):
    with board.write() as tx:
        for number in range(211):
            transitions.add(tx, Task(tasks.new_id(tx), f"idea {number}", status=Status.TRIAGE), [])
    pair = [board.create("pair"), board.create("pair")]
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    visit(page, dashboard)
    page.get_by_label("Select all in Triage").click()
    expect(page.locator("#bulk")).to_contain_text("20 selected")
    page.get_by_role("searchbox").fill("pair")
    expect(page.locator("#bulk")).to_be_hidden()
    page.get_by_label("Select all in Ready").click()
    pick_up(page, pair[0])
    drop_on(page, "done")
    reply(page, "marks 2 unfinished cards as done", "yes")
    expect(page.locator("#column-done .card")).to_have_count(2)
    assert len(board.list(status="done")) == 2

    page.get_by_role("searchbox").fill("")
    page.get_by_label("Select all in Triage").click()
    page.get_by_role("button", name="Select all 211 matching").click()
    expect(page.locator("#bulk")).to_contain_text("211 selected")
    page.get_by_role("button", name="Priority").click()
    page.get_by_role("button", name="High").click()
    expect(page.get_by_text("Changed 211 cards.")).to_be_visible()
    assert {task.priority for task in board.list(status="triage")} == {2} and len(posts) == 2

    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_label("New card in Triage").click()
    page.locator("#create-triage textarea").fill("the last of 212")
    page.locator("#create-triage").get_by_role("button", name="Add").click()
    expect(page.get_by_role("link", name="the last of 212")).to_be_in_viewport()
    close = page.locator("#create-triage").get_by_role("button", name="Cancel")
    assert close.bounding_box()["height"] >= 44
    close.click()
    expect(page.locator("#create-triage")).to_be_hidden()


def test_what_spends_or_discards_asks_and_a_stale_drag_is_refused(board, dashboard, page):
    board.profiles_create("scribe", command="true")
    done, running, asking, failed = (board.create(title) for title in ("done", "running", "asks", "failed"))
    board.complete(done.id)
    board.claim(running.id)
    board.pause()
    ask(board, asking, "Which?")
    ask(board, failed, "It failed three times.", BlockKind.GAVE_UP)
    visit(page, dashboard)
    for task, column, question in ((done, "todo", "runs 1 finished card again"), (running, "done", "stops 1 run")):
        pick_up(page, task)
        drop_on(page, column)
        reply(page, question, "no")
    page.get_by_label("New card in Todo").click()
    page.locator("#for-todo").select_option("scribe")
    page.locator("#create-todo textarea").fill("not yet")
    page.keyboard.press("Enter")
    reply(page, "scribe starts it now", "no")
    assert sorted(task.status for task in board.list()) == ["blocked", "blocked", "done", "running"]

    pick_up(page, asking)
    board.complete(asking.id, result="kept")
    drop_on(page, "ready")
    expect(page.locator(".toast.error")).to_contain_text("has moved on")
    page.errors[:] = [error for error in page.errors if "409" not in error]
    expect(card(page, asking, "done")).to_be_visible()
    assert board.show(asking.id).task.result == "kept"

    card(page, failed).get_by_role("textbox").fill("Use the mirror")
    card(page, failed).get_by_role("button", name="Retry").click()
    expect(card(page, failed, "ready")).to_be_visible()
    assert board.show(failed.id).comments[0].body == "Use the mirror"


def test_the_palette_finds_cards_views_boards_and_actions_by_keyboard(board, dashboard, page):
    board.boards_create("other")
    task = board.create("<b>Report</b>")
    board.comment(task.id, "请看第三季度的收入")
    visit(page, dashboard)

    def find(words):
        page.keyboard.press("Control+k")
        page.keyboard.insert_text(words)

    find("季度")
    expect(page.locator("#palette [role=option]")).to_have_text([re.compile(r"<b>Report</b>.*第三季度", re.DOTALL)])
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(f"card={task.id}"))
    find("pause")
    page.keyboard.press("Enter")
    expect(page.locator("#paused")).to_be_visible()
    for words, address in (("timel", "/timeline"), ("other", "board=other"), ("new card", "board=other#new")):
        find(words)
        page.keyboard.press("Enter")
        page.wait_for_url(re.compile(address))
    expect(page.locator("#create-ready textarea")).to_be_focused()
