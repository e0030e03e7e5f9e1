"""What surrounds every page: the top bar, languages, errors, and use by finger or keyboard."""

import re

import pytest
from playwright.sync_api import expect

from crewboard.store import sqlite
from tests.support import team
from tests.support.browser import PHONE, serious_faults, small_targets


def visit(page, dashboard, path="/hosts"):
    page.goto(f"{dashboard.url}{path}?token={dashboard.token}")
    expect(page.locator("#health")).to_have_attribute("data-state", "good")


def paused(dashboard, board="default"):
    return bool(dashboard.http.get("/api/health", params={"board": board}).json()["paused"])


def test_the_bar_and_pause_agree_after_back_and_boards_come_and_go(board, dashboard, page):
    visit(page, dashboard)
    switcher = page.locator("#board-switcher")
    board.boards_create("other")
    switcher.locator("summary").click()
    switcher.get_by_role("link", name="other").click()
    page.wait_for_url("**/hosts?board=other")
    page.go_back()
    expect(page.locator("#health")).to_have_attribute("data-state", "good")
    expect(switcher.locator("summary")).to_have_text("default")
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#paused")).to_be_visible()
    assert (paused(dashboard), paused(dashboard, "other")) == (True, False)

    page.go_forward()
    expect(switcher.locator("summary")).to_have_text("other")
    board.boards_rm("other")
    page.get_by_role("link", name="Go to another").click()
    expect(switcher.locator("a")).to_have_text(["default"])
    page.errors[:] = [error for error in page.errors if "404" not in error]


@pytest.mark.parametrize("moment", ["_file", "Sqlite"])
def test_a_board_that_goes_while_it_is_opened_is_not_found_rather_than_damaged(board, monkeypatch, moment):
    team.add_people(board)
    board.boards_create("leaving")
    folder = board.catalog.folder("leaving")
    usual = getattr(sqlite, moment)

    def remove_first(opened, *more, **options):
        if opened == "leaving" and folder.exists():
            folder.rename(board.home.path / "aside")
        return usual(opened, *more, **options)

    monkeypatch.setattr(sqlite, moment, remove_first)
    with team.client_of(board, "admin") as client:
        assert client.get("/topbar?board=leaving").status_code == 404


def test_the_light_is_green_only_when_cards_can_run(board, dashboard, page):
    visit(page, dashboard)
    light = page.locator("#readiness .light")

    def shows(words, tone):
        page.evaluate("import('/static/regions.js').then(regions => regions.refresh())")
        expect(light).to_have_text(words)
        expect(light).to_have_class(f"light light-{tone}")

    shows("No profiles yet", "warning")
    board.profiles_create("writer", model="openai:gpt-5")
    shows("Nothing can run", "bad")
    expect(light).to_have_attribute("title", re.compile("OPENAI_API_KEY"))
    board.profiles_create("script", command="true")
    shows("1 profile cannot run", "warning")
    board.config_set("OPENAI_API_KEY", "a-key-that-is-never-sent")
    shows("Dispatcher running", "good")
    board.pause()
    shows("Paused", "warning")


def test_a_signed_out_or_unknown_page_says_so_and_leads_back(dashboard, page):
    assert page.goto(dashboard.url).status == 401
    expect(page.get_by_role("heading")).to_have_text("You are not signed in")
    expect(page.locator("code")).to_have_text("kanban dashboard")
    visit(page, dashboard)
    for path, words in (("/nowhere", "There is no page"), ("/?board=gone", "gone")):
        assert page.goto(dashboard.url + path).status == 404
        expect(page.locator("main")).to_contain_text(words)
    assert serious_faults(page) == []
    page.get_by_role("link", name="Go to the board").click()
    expect(page.locator(".topbar")).to_be_visible()
    page.errors[:] = [error for error in page.errors if not re.search("401|404", error)]


def test_words_follow_the_browser_or_the_switch_and_times_its_zone(board, dashboard, new_page):
    board.pause()
    page = new_page(locale="zh-CN", timezone_id="Asia/Shanghai")
    visit(page, dashboard)
    expect(page.locator("#health")).to_have_text("已连接")
    expect(page.locator("#paused")).to_contain_text("已暂停（由 ada 操作）")
    refusal = page.evaluate("fetch('/api/show?task_id=t_00000000').then(reply => reply.json())")
    assert "卡片" in refusal["error"]["message"]
    page.errors[:] = [error for error in page.errors if "404" not in error]
    assert {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}["kanban-zone"] == "Asia/Shanghai"

    page.locator(".topbar").get_by_text("管理").click()
    page.get_by_role("button", name="English").click()
    expect(page.locator("#pause")).to_have_text("Resume")
    expect(page.locator("html")).to_have_attribute("lang", "en")


def test_a_viewer_is_not_offered_what_they_may_not_do(board, dashboard, page):
    board.users_add("vic", access="viewer")
    page.goto(board.users_invite("vic").link)
    page.get_by_role("button", name="Sign in as vic").click()
    page.locator(".topbar").get_by_text("Manage").click()
    expect(page.get_by_role("link", name="Hosts")).to_be_visible()
    for control in ("#pause", "#nudge", ".topbar [href^='/settings']", ".topbar [href^='/audit']"):
        expect(page.locator(control)).to_be_hidden()


def test_on_a_phone_targets_fit_a_finger_toasts_cover_nothing_and_dialogs_close(dashboard, new_page):
    page = new_page(**PHONE)
    visit(page, dashboard)
    page.locator(".topbar").get_by_text("Manage").tap()
    assert small_targets(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.evaluate("""import('/static/api.js').then(api => {
        const corner = document.body.appendChild(Object.assign(document.createElement('button'), {id: 'corner'}));
        Object.assign(corner.style, {position: 'fixed', bottom: 0, left: 0});
        document.getElementById('toasts').append(api.toast('Refused.').cloneNode(true));
        api.ask('Sure?');
    })""")
    expect(page.get_by_text("Sure?")).to_be_visible()
    page.wait_for_function("() => corner.getBoundingClientRect().bottom <= toasts.getBoundingClientRect().top + 1")
    page.touchscreen.tap(200, 150)
    expect(page.get_by_text("Sure?")).to_be_hidden()


@pytest.mark.parametrize("scheme", ["dark", "light"])
def test_the_keyboard_reaches_the_content_and_menus_and_contrast_suffices(board, dashboard, new_page, scheme):
    board.pause()
    page = new_page(color_scheme=scheme)
    visit(page, dashboard)
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()

    manage = page.locator(".topbar summary", has_text="Manage")
    manage.press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator(".topbar").get_by_role("link", name="Profiles", exact=True)).to_be_focused()
    assert serious_faults(page) == []
    page.keyboard.press("Escape")
    expect(manage).to_be_focused()
    expect(page.locator(".menu[open]")).to_have_count(0)
