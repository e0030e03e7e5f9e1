import re

from playwright.sync_api import expect

from crewboard import Status, Task
from crewboard.board import tasks, transitions
from crewboard.domain.states import BlockKind
from tests.support.browser import held_back
from tests.support.git import add_commit
from tests.support.kernel import ask

expect.set_options(timeout=20_000)


def card(page, task, status=""):
    return page.locator(f"{status and f'#column-{status} '}#card-{task.id}")


def visit(page, dashboard):
    page.goto(dashboard.link)
    expect(page.locator("#health")).to_have_attribute("data-state", "good")


def pick_up(page, task):
    card(page, task).locator(".mono").hover()
    page.mouse.down()
    card(page, task).locator(".title").hover()


def drop_on(page, status):
    page.locator(f"#cards-{status}").hover()
    page.locator(f"#cards-{status}").hover()
    page.mouse.up()


def reply(page, question, answer):
    expect(page.locator("#question[open]")).to_contain_text(question)
    page.locator(f"#question [value={answer}]").click()


def test_cards_are_created_dragged_moved_by_key_and_archived_together(board, dashboard, page):
    visit(page, dashboard)
    page.get_by_label("New card in Triage").click()
    field = page.locator("#create-triage textarea")
    for title in ("<b>写一份报告</b>", "second", "third"):
        field.fill(title)
        field.press("Enter")
        expect(field).to_have_value("")
        expect(page.locator("#create-triage[aria-busy]")).to_have_count(0)
    expect(page.locator("#column-triage .title")).to_have_text(["<b>写一份报告</b>", "second", "third"])
    first, second, third = board.list(sort="created")

    pick_up(page, first)
    lit = page.locator(".column.legal h2")
    expect(lit).to_have_text(["Todo", "Ready", "Blocked", "Done"])
    with page.expect_response(re.compile(r"/\?")):
        late = board.create("arrives during the drag", triage=True)
    expect(lit).to_have_count(4)
    drop_on(page, "ready")
    expect(card(page, first, "ready")).to_contain_text("nobody is assigned")
    expect(card(page, late, "triage")).to_be_visible()

    pick_up(page, first)
    drop_on(page, "running")
    expect(page.locator(".toast.error")).to_contain_text("Only the dispatcher starts a card")

    card(page, second).locator(".title").press("m")
    expect(page.locator("#pick-move [value=review]")).to_be_disabled()
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    reply(page, "as done", "yes")
    expect(card(page, second, "done").locator(".title")).to_be_focused()

    board.pause()
    board.profiles_create("scribe", command="true")
    board.comment(first.id, "any event brings the new profile")
    card(page, first).locator(".title").press("a")
    page.get_by_role("button", name="scribe").click()
    expect(card(page, first)).to_contain_text("scribe")

    card(page, second).locator(".title").press("x")
    card(page, third).get_by_role("checkbox").check()
    card(page, late).click(modifiers=["Shift"])
    expect(page.locator("#bulk")).to_contain_text("3 selected")
    page.get_by_role("button", name="Archive").click()
    reply(page, "cancels 2 unfinished cards", "yes")
    expect(page.locator(".card")).to_have_count(1)
    assert {task.id for task in board.list(status="archived")} == {second.id, third.id, late.id}
    page.get_by_label("Archived", exact=True).check()
    expect(page.locator("#column-archived .card")).to_have_count(3)


def test_archiving_asks_first_unless_every_card_is_shown_as_finished(board, dashboard, page):
    waiting, done = board.create("waiting", at="1h"), board.create("junk")
    board.complete(done.id)
    visit(page, dashboard)
    page.get_by_label("Archived", exact=True).check()
    expect(page.locator("#column-archived")).to_be_attached()
    pick_up(page, waiting)
    drop_on(page, "archived")
    reply(page, "cancels 1 unfinished card", "no")
    card(page, waiting).get_by_role("checkbox").check()
    page.get_by_role("button", name="Archive", exact=True).click()
    reply(page, "cancels 1 unfinished card", "no")
    page.get_by_label("Clear the selection").click()
    pick_up(page, done)
    drop_on(page, "archived")
    expect(card(page, done, "archived")).to_be_visible()
    assert board.show(waiting.id).task.status == "todo"


def test_back_brings_the_filters_and_the_board_of_that_address(board, dashboard, page):
    task = board.create("a card")
    visit(page, dashboard)
    card(page, task).locator(".title").click()
    page.get_by_label("Close").click()
    page.get_by_label("Lanes").check()
    page.get_by_role("searchbox").fill("nothing")
    expect(card(page, task)).to_have_count(0)
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("")
    expect(page.get_by_label("Lanes")).not_to_be_checked()
    expect(card(page, task)).to_be_attached()


def test_a_held_answer_neither_answers_a_new_question_nor_is_lost_with_its_card(board, dashboard, page):
    again, cancelled = board.create("asks again"), board.create("cancelled")
    for task in (again, cancelled):
        ask(board, task, "Is blue OK?")
    visit(page, dashboard)
    for task in (again, cancelled):
        card(page, task).get_by_role("textbox").fill("Yes")
    board.cancel(cancelled.id)
    with board.write():
        board.unblock(again.id)
        ask(board, again, "Delete the data?")
    expect(card(page, again)).to_contain_text("Delete the data?")
    expect(card(page, cancelled)).to_have_count(0)
    card(page, again).get_by_role("button", name="Send").click()
    expect(card(page, again).get_by_role("textbox")).to_have_value("")
    page.get_by_role("button", name="Add as a comment").click()
    expect(page.locator(".unsent")).to_have_count(0)
    assert [board.show(task.id).comments[-1].body for task in (again, cancelled)] == ["Yes", "Yes"]
    assert board.show(again.id).task.status == "blocked"


def test_changes_arrive_across_a_restart_and_spare_what_the_person_is_doing(board, kanban, dashboard, page):
    asking, overtaken, chosen = (board.create(title) for title in ("asks", "answered elsewhere", "chosen"))
    ask(board, asking, "Which region?")
    ask(board, overtaken, "Which colour?")
    visit(page, dashboard)
    card(page, chosen).get_by_role("checkbox").check()
    card(page, overtaken).get_by_role("textbox").fill("Green")
    field = card(page, asking).get_by_role("textbox")
    field.press_sequentially("Euope")
    for _ in "ope":
        field.press("ArrowLeft")

    kanban("create", "from the terminal")
    board.edit(asking.id, title="asks again", priority=-1)
    board.edit(chosen.id, priority=2)
    board.unblock(overtaken.id)
    expect(page.locator("#column-ready .title")).to_have_text(["chosen", "answered elsewhere", "from the terminal"])

    dashboard.stop()
    expect(page.locator("#health")).to_have_text("Reconnecting")
    missed = board.create("while it was down")
    dashboard.start()
    expect(card(page, missed)).to_be_visible()
    page.errors[:] = [error for error in page.errors if "ERR_CONNECTION" not in error]  # Chromium logs each attempt

    page.keyboard.type("r\n")
    expect(card(page, asking, "ready")).to_be_visible()
    assert [comment.body for comment in board.show(asking.id).comments] == ["Europe"]
    expect(card(page, chosen).get_by_role("checkbox")).to_be_checked()
    page.get_by_role("button", name="Add as a comment").click()
    expect(page.locator(".answer, .unsent")).to_have_count(0)
    assert [comment.body for comment in board.show(overtaken.id).comments] == ["Green"]


def test_columns_page_filters_stay_in_the_url_and_the_bar_steers_the_board(board, dashboard, page):
    board.boards_create("other")
    board.profiles_create("scribe", command="true")
    claimed = board.create("长" * 500, tenant="acme", assignee="scribe", triage=True)
    board.pause()
    visit(page, dashboard)
    with board.write() as tx:
        for number in range(1000):
            transitions.add(tx, Task(tasks.new_id(tx), f"idea #{number}", status=Status.TRIAGE), [])
    expect(page.locator("#column-triage .count")).to_have_text("1,001")
    expect(page.locator(".card")).to_have_count(20)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".card")).to_have_count(80)
    assert page.evaluate("columns.scrollWidth === columns.clientWidth")

    page.get_by_role("searchbox").fill("IDEA #999")
    expect(page.locator(".title")).to_have_text(["idea #999"])
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Filter by tenant").select_option("acme")
    page.get_by_label("Lanes").check()
    page.reload()
    expect(page.locator(".card")).to_have_count(1)

    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#paused")).to_be_hidden()
    board.profiles_edit("scribe", command="kanban heartbeat --note Reading; sleep 60")
    board.promote(claimed.id)
    expect(card(page, claimed, "running")).to_contain_text("Reading")
    expect(page.locator(".lane")).to_contain_text("scribe")
    page.get_by_role("button", name="Nudge dispatcher").click()
    expect(page.locator(".toast")).to_contain_text("Nudged")

    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_title("Switch boards").click()
    page.get_by_role("link", name="other").click()
    expect(page).to_have_url(re.compile("board=other"))
    expect(page.locator(".card")).to_have_count(0)


def test_work_is_sent_back_and_approved_from_its_card_and_its_drawer(board, dashboard, page):
    first, second = (board.create(title, reviewer="human") for title in ("first", "second"))
    board.complete([first.id, second.id], summary="draft")
    visit(page, dashboard)
    card(page, first).get_by_role("textbox").fill("Shorter")
    card(page, first).get_by_role("button", name="Send back").click()
    expect(card(page, first, "ready")).to_be_visible()
    board.complete(first.id)
    card(page, first).get_by_role("textbox").fill("Good now")
    card(page, first).get_by_role("button", name="Approve").click()
    expect(card(page, first, "done")).to_be_visible()
    assert board.show(first.id).comments[-1].body == "Good now"

    card(page, second).locator(".title").click()
    page.locator("#reply textarea").fill("Longer")
    page.locator(".sheet").get_by_role("button", name="Send back").click()
    expect(page.locator(".sheet-bar .chip.status")).to_have_text("Ready")
    board.complete(second.id)
    page.locator(".sheet").get_by_role("button", name="Approve").click()
    expect(page.locator(".sheet-bar .chip.status")).to_have_text("Done")
    assert [board.show(task.id).comments[0].body for task in (first, second)] == ["Shorter", "Longer"]


def test_a_page_without_its_feed_does_not_approve_a_newer_result(board, dashboard, page):
    task = board.create("card", reviewer="human")
    board.complete(task.id, result="first draft")
    page.route_web_socket(re.compile("/ws"), lambda socket: None)
    page.goto(dashboard.link)
    expect(card(page, task)).to_contain_text("first draft")
    page.wait_for_load_state("networkidle")
    board.request_changes(task.id, "Shorter")
    board.complete(task.id, result="second draft")
    card(page, task).get_by_role("button", name="Approve").click()
    expect(card(page, task).get_by_role("alert")).to_contain_text("has moved on")
    page.errors[:] = [error for error in page.errors if "409" not in error]
    expect(card(page, task)).to_contain_text("second draft")
    card(page, task).get_by_role("button", name="Approve").click()
    expect(card(page, task, "done")).to_be_visible()


def test_words_to_a_spent_budget_are_a_comment_and_only_its_button_spends(board, dashboard, page):
    task = board.create("card")
    ask(board, task, "Its budget is spent.", BlockKind.LIMIT)
    visit(page, dashboard)
    card(page, task).get_by_role("textbox").fill("No, too expensive")
    go_on = card(page, task).get_by_role("button", name="Continue")
    with held_back(page, re.compile(r"/\?board=")):  # the next press comes before the page has been read again
        with held_back(page, "**/api/respond?*"):
            page.keyboard.press("Enter")
            expect(go_on).to_be_disabled()
        expect(page.locator(".toast")).to_contain_text("still waits for a choice")
        details = board.show(task.id)
        assert (details.task.status, details.comments[0].body) == ("blocked", "No, too expensive")
        with page.expect_response("**/api/respond?*"):
            go_on.click()
        expect(go_on).to_be_disabled()
    expect(card(page, task, "ready")).to_be_visible()


def test_dragging_to_done_approves_only_the_commit_that_the_card_shows(board, dashboard, page, repo):
    board.profiles_create("writer", command="true")
    task = board.create("card", reviewer="human", workspace=f"worktree:{repo}", assignee="writer")
    board.claim(task.id)
    board.complete(task.id, summary="draft")
    page.set_viewport_size({"width": 2200, "height": 900})
    visit(page, dashboard)
    added = add_commit(repo, task.branch_name)
    card(page, task).locator("header").drag_to(page.locator("#column-done"))
    expect(page.locator(".toast")).to_contain_text("was not approved")
    page.errors[:] = [error for error in page.errors if "409" not in error]
    expect(card(page, task, "review")).to_contain_text(added[:10])
    card(page, task).locator("header").drag_to(page.locator("#column-done"))
    expect(card(page, task, "done")).to_be_visible()
    assert [e.payload["commits"] for e in board.show(task.id).events if e.kind == "approved"] == [[added]]


def test_a_page_says_that_it_is_signed_out_until_it_is_signed_in_again(board, dashboard, page):
    visit(page, dashboard)
    board.home.dashboard_token.write_text("another-token")
    board.create("not for them")
    banner = page.get_by_text("Signed out. Open the link that kanban dashboard prints.")
    expect(banner).to_be_visible()
    expect(page.locator("#health")).to_have_text("Signed out")
    page.context.request.get(f"{dashboard.url}/?token=another-token")
    expect(page.locator(".card")).to_contain_text("not for them")
    expect(banner).to_be_hidden()
    page.errors[:] = [error for error in page.errors if not re.search("401|WebSocket", error)]
