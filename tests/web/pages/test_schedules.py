from playwright.sync_api import expect

TITLE = "<img src=x onerror=alert(1)> 调研"


def test_schedule_is_typed_in_words_edited_paused_and_shows_its_failure_on_a_phone(kanban, board, dashboard, page):
    board.config_set("max_failures", "1")
    board.profiles_create("writer", command="false")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(dashboard.link)
    page.goto(f"{dashboard.url}/schedules")
    expect(page.locator("main .empty")).to_contain_text("No schedules yet")

    page.get_by_role("button", name="New schedule").click()
    form = page.locator("#new-schedule")
    for name, text in {"title": "News", "assignee": "writer", "tz": "Asia/Shanghai"}.items():
        form.locator(f"[name={name}]").fill(text)
    form.get_by_label("When").fill("每周一、周五下午五点半")
    expect(form.locator(".understood")).to_contain_text("Every Monday, Friday at 17:30 Asia/Shanghai")
    form.get_by_role("button", name="Add").click()
    tile = page.locator("#schedule-news")
    tile.get_by_role("button", name="Pause").click()
    expect(tile.locator(".next")).to_have_text("paused")

    tile.get_by_role("button", name="Edit").click()
    tile.get_by_label("Title of each card").fill(TITLE)
    board.cron_edit("news", title="Theirs", expression="every day at 8am")
    tile.get_by_role("button", name="Save").click()
    expect(tile.locator(".refusal")).to_contain_text("Someone else changed")
    page.errors.clear()
    tile.get_by_role("button", name="Save").click()
    expect(tile.locator("header h2")).to_have_text(TITLE)
    expect(tile.locator("dl")).to_contain_text("Every day at 08:00")
    expect(tile.locator(".next")).to_have_text("paused")

    tile.get_by_role("button", name="Run now").click()
    page.locator("#question [value=yes]").click()
    expect(tile.locator(".last .chip")).to_have_text("failed", timeout=60_000)
    assert " failed: " in kanban("cron", "list")
    assert page.evaluate("document.querySelector('main').scrollWidth") <= 390
    tile.get_by_role("button", name="Remove").click()
    page.locator("#question [value=yes]").click()
    expect(tile).to_have_count(0)
