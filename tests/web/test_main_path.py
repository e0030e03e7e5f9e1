"""From signing in to a goal's result, by way of a question and a review: in Firefox, and by the keyboard alone."""

import pytest
from playwright.sync_api import expect
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

from tests.support import firefox as real_firefox
from tests.support.model import call

GOAL = "Write a notice"
QUESTION = "For which day?"
ANSWER = "星期五"
RESULT = f"Closed on {ANSWER}."


@pytest.fixture
def review(board):
    """A card that waits for a person's review."""
    card = board.create("Poster", reviewer="human")
    board.claim(card.id)
    board.complete(card.id, summary="The poster is drawn.")
    return card


@pytest.fixture
def crew(model):
    """The goal gets one step, which asks a question before it ends."""

    def script(request):
        if request.title == GOAL:
            step = call("kanban_create", title="Draft", assignee="writer")
            return step + call("kanban_complete", summary="One step.")
        if ANSWER in request.text:
            return call("kanban_complete", summary=RESULT)
        return call("kanban_block", reason=QUESTION)

    model.script = script


@pytest.fixture
def firefox():
    with real_firefox.start() as driver:
        yield driver


def test_in_firefox(board, review, crew, dashboard, firefox):
    def shown(selector, words=""):
        def found(_):
            matches = firefox.find_elements(By.CSS_SELECTOR, selector)
            return next((one for one in matches if one.is_displayed() and words in one.text), None)

        wait = WebDriverWait(firefox, 90, 0.2, [StaleElementReferenceException])
        return wait.until(found, f"{selector} does not show {words!r}")

    firefox.get(dashboard.link)
    shown("#goal-box textarea").send_keys(GOAL, Keys.ENTER)
    shown("#goal .need", QUESTION)
    goal_page = firefox.current_url
    shown("#inbox-count", "2").click()
    shown("#inbox textarea[name=words]").send_keys(ANSWER, Keys.ENTER)
    shown("#inbox-count", "1")
    shown("#inbox a", "See the work").click()
    shown("#drawer .sheet", "The poster is drawn.")
    shown("#drawer button", "Approve").click()
    shown("#inbox", "Nothing needs you")
    firefox.get(goal_page)
    shown("#result", RESULT)
    assert board.show(review.id).task.ending == "succeeded"


def tab_to(page, control):
    """Press Tab until the control has the focus."""
    control.wait_for(timeout=90_000)
    for _ in range(60):
        if control.evaluate("one => one === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {control}")


def compose(page, spelling, text):
    """Type as with a Chinese input method, where Enter ends the composition."""
    method = page.context.new_cdp_session(page)
    method.send("Input.imeSetComposition", {"text": spelling, "selectionStart": 0, "selectionEnd": 0})
    page.keyboard.press("Enter")
    method.send("Input.insertText", {"text": text})


def test_by_the_keyboard_alone_with_an_input_method(board, review, crew, dashboard, page):
    def press(control):
        tab_to(page, control)
        page.keyboard.press("Enter")

    page.goto(dashboard.link)
    tab_to(page, page.locator("#goal-box textarea"))
    compose(page, "write", "Write")
    page.keyboard.type(" a notice\n")
    expect(page.locator("#goal .need")).to_contain_text(QUESTION, timeout=90_000)

    press(page.get_by_role("link", name="Inbox"))
    tab_to(page, page.locator("#inbox").get_by_label("Your answer"))
    compose(page, "xingqiwu", ANSWER)
    page.keyboard.press("Enter")
    expect(page.locator("#inbox-count")).to_have_text("1")
    press(page.get_by_role("link", name="See the work"))
    press(page.locator("#drawer").get_by_role("button", name="Approve"))
    expect(page.locator("#inbox")).to_contain_text("Nothing needs you")
    page.keyboard.press("Escape")

    press(page.get_by_role("link", name="Goals"))
    press(page.get_by_role("link", name=GOAL))
    expect(page.locator("#result")).to_contain_text(RESULT, timeout=90_000)
    (draft,) = board.list(search="Draft")
    assert board.show(draft.id).comments[0].body == ANSWER
    assert board.show(review.id).task.ending == "succeeded"
