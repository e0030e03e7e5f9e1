import httpx2
from playwright.sync_api import expect

from crewboard import Board


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def test_boards_are_made_removed_and_restored_and_a_purge_erases_only_what_was_shown(board, dashboard, page, tmp_path):
    page.goto(dashboard.link)
    page.goto(f"{dashboard.url}/boards")
    press(page, "New board")
    page.locator("#new-board").get_by_label("Short name").fill("market-research")
    press(page, "Create")
    tile = page.locator("#board-of-market-research")
    press(tile, "Rename")
    tile.get_by_role("textbox").fill("<b>调研</b>")
    press(tile, "Save")
    expect(tile.get_by_role("link")).to_have_text("<b>调研</b>")
    with Board("market-research") as other:
        other.create("Kept", triage=True)

    page.goto(f"{dashboard.url}/boards?board=market-research")
    press(tile, "Remove")
    page.locator("#question [value=yes]").click()
    page.wait_for_url("**/boards?board=default")
    press(page, "Restore")
    expect(tile).to_contain_text("triage 1")
    assert "triage 1" not in dashboard.http.get("/boards", headers={"Accept-Language": "zh"}).text

    press(page, "Back up…")
    page.locator("#backup").get_by_label("A new file").fill(str(tmp_path / "all.tar.gz"))
    press(page, "Back up")
    expect(page.locator("#backed-up")).to_contain_text("all.tar.gz", timeout=20_000)
    assert (tmp_path / "all.tar.gz").exists()
    page.keyboard.press("Escape")
    press(page, "Clean up…")
    press(page, "Clean up")
    expect(page.locator("#collected")).to_contain_text("Scratch folders removed: 0", timeout=20_000)
    page.keyboard.press("Escape")

    def look():
        press(page, "Choose cards…")
        page.get_by_label("Or everything of this tenant").fill("acme")
        press(page, "Show what would go")
        expect(page.locator("#going")).to_contain_text("Seen")

    board.cancel(board.create("Seen", tenant="acme").id)
    look()
    board.cancel(board.create("Later", tenant="acme").id)
    press(page, "Erase for good")
    expect(page.locator("#toasts")).to_contain_text("Nothing was erased")
    page.errors.clear()
    assert len(board.purge(tenant="acme").cards) == 2
    page.keyboard.press("Escape")
    look()
    press(page, "Erase for good")
    expect(page.locator("#toasts")).to_contain_text("Erased.", timeout=20_000)
    assert board.purge(tenant="acme").cards == []


def test_person_is_added_let_in_and_removed_and_a_token_is_shown_once(board, dashboard, page):
    page.goto(dashboard.link)
    page.goto(f"{dashboard.url}/settings")
    shared_views = page.locator(".topbar nav a:is([href^='/people'], [href^='/audit'])")
    expect(shared_views).to_have_count(0)
    page.get_by_role("link", name="Add people or tokens").click()
    expect(page.locator("main .empty")).to_contain_text("Only you")
    press(page, "Add someone")
    page.locator("#new-person [name=name]").fill("ada")
    page.get_by_label("Only these tenants").fill("acme")
    press(page, "Add")
    tile = page.locator("#person-ada")
    expect(tile.locator("dl")).to_contain_text("acme")
    page.reload()
    expect(shared_views).to_have_count(2)
    press(tile, "Edit")
    tile.get_by_label("Only these tenants").fill("")
    press(tile, "Save")
    expect(tile.locator("dl")).not_to_contain_text("acme")

    press(tile, "New sign-in link")
    expect(page.locator("#invitation pre")).to_contain_text(f"{dashboard.url}/join/")
    page.keyboard.press("Escape")
    press(tile, "New token")
    press(tile, "Create")
    expect(page.locator("#new-token pre")).not_to_be_empty()
    token = page.locator("#new-token pre").inner_text()
    page.keyboard.press("Escape")
    expect(page.locator("#new-token pre")).to_be_empty()
    assert token not in dashboard.http.get("/people").text
    with httpx2.Client(base_url=dashboard.url, headers={"Authorization": f"Bearer {token}"}, trust_env=False) as ada:
        assert "data-send" not in ada.get("/boards").text.partition("<main")[2].partition("</main")[0]
        press(tile, "Revoke")
        page.locator("#question [value=yes]").click()
        expect(tile.locator("li")).to_have_count(0)
        assert ada.get("/api/list").status_code == 401

    press(tile, "Link a chat account")
    tile.get_by_role("textbox").fill("telegram:7")
    press(tile, "Link")
    expect(tile.locator("li")).to_contain_text("telegram:7")
    press(tile, "Remove")
    page.locator("#question [value=yes]").click()
    expect(tile).to_have_count(0)
    assert "途径" in dashboard.http.get("/audit", headers={"Accept-Language": "zh"}).text
