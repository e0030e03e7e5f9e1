from playwright.sync_api import expect

TITLE = "<img src=x onerror=alert(1)> 调研"


def test_schedules_appear_with_their_next_times_and_fit_a_phone(board, dashboard, page):
    board.profiles_create("writer", command="true")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(dashboard.link)
    page.get_by_text("Manage").click()
    page.get_by_role("link", name="Schedules").click()
    expect(page.locator(".empty")).to_contain_text("No schedules yet")

    added = dashboard.http.post(
        "/api/cron/add",
        json={"expression": "30 9 1 1 *", "title": TITLE, "tz": "Asia/Shanghai", "name": "news", "assignee": "writer"},
    )
    assert added.is_success, added.text
    tile = page.locator("#schedule-news")
    expect(tile).to_contain_text(TITLE)
    expect(tile.locator("dl")).to_contain_text("Asia/Shanghai")
    expect(tile.locator("dd")).to_contain_text("-01-01 09:30")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    board.cron_pause("news")
    expect(tile.locator("dd")).to_have_text("paused")
    tile.get_by_role("link", name=board.cron_run("news").last_task_id).click()
    expect(page.locator("#drawer")).to_contain_text("schedule news")
