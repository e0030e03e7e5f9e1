from playwright.sync_api import expect

from crewboard import Board
from tests.web.pages.test_board import card, visit

MARKUP = '<b>"蓝色"</b> as in last year\'s report, which everybody liked'


def asking(board):
    task = board.create("card", assignee="writer")
    with Board(run_id=board.claim(task.id).current_run_id) as worker:
        worker.block(task.id, "Which colour?", choices=["cancel", MARKUP], default=MARKUP, timeout="4h")
    return task


def test_a_questions_choices_are_buttons_on_the_card_and_in_the_drawer(board, dashboard, page):
    board.profiles_create("writer", command="true")
    first = asking(board)
    second = asking(board)
    board.pause()
    visit(page, dashboard)
    expect(card(page, first)).to_contain_text("With no answer by")
    card(page, first).get_by_role("button", name=MARKUP).click()
    expect(card(page, first, "ready")).to_be_visible()

    card(page, second).locator(".title").click()
    expect(page.locator(".callout")).to_contain_text("With no answer by")
    page.locator(".callout").get_by_role("button", name="cancel").click()
    expect(card(page, second, "ready")).to_be_visible()
    assert [board.show(task.id).comments[0].body for task in (first, second)] == [MARKUP, "cancel"]
