from playwright.sync_api import expect

from tests.support.cli import until
from tests.support.git import git


def test_project_is_proposed_tried_corrected_added_edited_and_removed(board, dashboard, page, repo, tmp_path):
    (repo / "Makefile").write_text("test:\n\ttrue\n")
    git(repo, "add", "Makefile")
    git(repo, "commit", "-m", "Add a check")
    page.goto(dashboard.link)
    page.goto(f"{dashboard.url}/projects")
    for folder in (tmp_path / "nowhere", repo):
        page.get_by_label("Folder of a git repository").fill(str(folder))
        page.get_by_role("button", name="Look at it").click()
        expect(page.locator("#new-project" if folder == repo else "main .trouble")).to_be_visible()

    check = page.locator("[name=check]")
    expect(check).to_have_value("make test")
    check.fill("echo '<b>__init__</b>' | tr a-z A-Z; exit 3")
    page.get_by_role("button", name="Try the commands").click()
    expect(page.locator("#trial")).to_contain_text("<B>__INIT__</B>", timeout=20_000)
    expect(page.locator("#trial")).to_contain_text("Failed on")
    assert board.projects_list() == []

    check.fill("test -f Makefile")
    page.locator("#new-project [name=name]").fill("shop")
    page.locator("[name=land]").select_option("merge")
    page.get_by_role("button", name="Add the project").click()
    tile = page.locator("#project-shop")
    tile.get_by_role("button", name="Edit").click()
    tile.locator("[name=reviewer]").fill("human")
    board.projects_edit("shop", land="branch")
    tile.get_by_role("button", name="Save").click()
    expect(tile.locator(".refusal")).to_contain_text("Someone else changed")
    page.errors.clear()
    tile.get_by_role("button", name="Save").click()
    expect(tile.locator("dl")).to_contain_text("human")
    project = board.projects_show("shop")
    assert (project.verify, project.land) == ("test -f Makefile", "branch")

    tile.get_by_role("button", name="Remove").click()
    page.locator("#question [value=yes]").click()
    expect(page.locator("main .empty")).to_contain_text("No projects yet")


def test_queue_says_what_holds_a_card(board, dashboard, repo):
    board.profiles_create("script", command="echo new > new.txt")
    board.projects_add(str(repo), name="shop", land="merge")
    (repo / "new.txt").write_text("mine")
    board.create("Add a file", assignee="script", project="shop")

    def queue():
        return dashboard.http.get("/projects").text.partition("Waiting to land")[2].partition("</ol>")[0]

    until(lambda: "new.txt" in queue(), "the file in the way")
    assert "Add a file" in queue()
