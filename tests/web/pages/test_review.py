import re
import subprocess
from html import unescape
from pathlib import Path

import pytest
from playwright.sync_api import expect

from crewboard.web import diffs
from tests.support.cli import until
from tests.web.pages.test_task_drawer import visit


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "repo"
    folder.mkdir()
    (folder / "schema.sql").write_text("-- comment\nSELECT 1;\n")
    (folder / "old name.txt").write_text("the same\n" * 5)
    git = ["git", "-C", folder, "-c", "user.name=Ada", "-c", "user.email=ada@example.invalid"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *words], check=True)
    return folder


def hand_in(board, card, summary, files):
    folder = Path(board.claim(card.id).workspace_path)
    for name, content in files.items():
        if content is None:
            (folder / name).unlink()
        else:
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    board.complete(card.id, summary=summary)


def text(html):
    return unescape(re.sub(r"<[^>]*>", "", str(html)))


def test_a_diff_has_exact_names_counts_and_lines_and_no_large_file_hides_another(dashboard, board, repository):
    card = board.create("card", workspace=f"worktree:{repository}", reviewer="human")
    written = {
        "schema.sql": "SELECT 1;\n++ more\n",
        "old name.txt": None,
        '新 "名".txt': "the same\n" * 5,
        "a.lock": f"{'x' * 300}\n" * 3_000,
        "b.py": "def f():\r\n\treturn '<b>'",
        "gbk.csv": "张三,北京\n".encode("gbk"),
        "logo.png": b"\0\1",
        "z.txt": f"{'y' * 300}\n" * 3_100,
    }
    hand_in(board, card, "Done", written)
    address = f"/cards/{card.id}/diff"
    files = {file.path: file for file in diffs.files(dashboard.http.get(f"{address}?raw=true").text)}
    assert {path: (file.change, file.added, file.removed, file.is_folded) for path, file in files.items()} == {
        "schema.sql": ("changed", 1, 1, False),
        '新 "名".txt': ("renamed", 0, 0, False),
        "a.lock": ("added", 3_000, 0, True),
        "b.py": ("added", 2, 0, False),
        "gbk.csv": ("added", 1, 0, False),
        "logo.png": ("added", 0, 0, False),
        "z.txt": ("added", 3_100, 0, True),
    }
    assert [(*row[:3], text(row.html)) for row in diffs.first_rows(files["schema.sql"])[1:]] == [
        ("removed", 1, None, "-- comment"),
        ("same", 2, 1, "SELECT 1;"),
        ("added", None, 2, "++ more"),
    ]
    html = dashboard.http.get(address).text
    for shown in ("张三,北京", "shown as gbk", "\treturn '<b>'", "No newline", "A binary file", "It was old name.txt"):
        assert shown in text(html)
    assert '<span class="code-keyword">def</span>' in html and "xxx" not in html
    assert "This is the start" in dashboard.http.get(address, params={"path": "z.txt"}).text

    [broken] = diffs.files(files["schema.sql"].text.replace(" SELECT 1;\n", ""))
    assert "-- comment" in "".join(row.html for row in diffs.first_rows(broken))


def test_a_review_shows_the_checks_output_and_where_the_code_goes(dashboard, board, repository):
    board.profiles_create("sh", command="echo 1 > new.txt")
    check = "echo $((6 * 7)) tests"
    card = board.create("card", assignee="sh", workspace=f"worktree:{repository}", reviewer="human", verify=check)
    until(lambda: board.show(card.id).task.status == "review")
    html = dashboard.http.get(f"/cards/{card.id}/drawer").text
    assert ">passed<" in html and f"git -C {repository} merge" in html
    assert "上的提交" in dashboard.http.get("/inbox", headers={"Accept-Language": "zh"}).text
    output = dashboard.http.get(re.search(r"/runs/\d+/check", html)[0]).text
    assert text(output).split() == ["42", "tests", "[check", "passed]"]


def test_two_rounds_of_review_keep_every_word_and_approve_only_what_is_shown(dashboard, board, repository, page):
    card = board.create("card", workspace=f"worktree:{repository}", reviewer="human")
    hand_in(board, card, "Round 1", {"app.py": "a = 1\nb = 2\n", "uv.lock": "pinned\n"})
    drawer = visit(page, dashboard, card)
    drawer.locator("[data-jumps]", has_text="uv.lock").click()
    expect(drawer.locator('[data-path="uv.lock"]')).to_contain_text("pinned")
    drawer.locator('[data-path="app.py"]').get_by_label("Comment on line 1").press("ArrowDown")
    page.keyboard.press("Enter")
    page.keyboard.insert_text("Use *3*\n不是 2")
    drawer.get_by_label("Note").fill("Looking")
    drawer.get_by_role("button", name="Comment", exact=True).click()
    expect(drawer.locator(".comment")).to_contain_text("Looking")
    page.reload()
    expect(drawer.get_by_label("Comment on app.py:2", exact=True)).to_have_value("Use *3*\n不是 2")
    drawer.get_by_role("button", name="Send back").click()
    expect(drawer.locator(".sheet-bar .chip")).to_have_text("Ready")
    expect(drawer.locator(".unsent li")).to_have_count(0)
    remark = board.show(card.id).comments[1]
    assert (remark.file, remark.line, remark.body) == ("app.py", 2, "app.py:2: Use *3*\n不是 2")

    hand_in(board, card, "Round 2", {"app.py": "a = 1\nb = 3\n"})
    expect(drawer.locator("[data-key=result]")).to_contain_text("Round 2")
    assert "b = 2" not in drawer.locator("[data-key=diff]").inner_text()
    expect(drawer.locator('[data-path="app.py"]')).to_contain_text("b = 3")
    drawer.get_by_role("button", name="Since the last round").click()
    expect(drawer.locator(".diff")).to_have_count(1)
    expect(drawer.locator(".row.removed + .remark")).to_contain_text("Use *3*")

    page.set_viewport_size({"width": 390, "height": 800})
    assert drawer.locator(".sheet-content").evaluate("one => one.scrollWidth") == 390
    for name in ("Close", "Approve", "Send back"):
        box = drawer.get_by_role("button", name=name).bounding_box()
        assert min(box["width"], box["height"]) >= 44 and box["x"] + box["width"] <= 390

    drawer.get_by_label("Note").fill("Good now")
    board.request_changes(card.id, "Once more")
    hand_in(board, card, "Round 3", {"app.py": "a = 1\nb = 4\n"})
    expect(drawer.locator(".row.added")).to_contain_text("b = 4")
    drawer.get_by_role("button", name="Approve").click()
    expect(drawer.locator(".refusal")).to_contain_text("has moved on")
    page.errors[:] = [error for error in page.errors if "409" not in error]
    drawer.get_by_role("button", name="Approve").dblclick()
    expect(drawer.locator("[data-key=code]")).to_contain_text("merge")
    expect(drawer.locator(".sheet-bar .chip")).to_have_text("Done")
    assert [comment.body for comment in board.show(card.id).comments[-2:]] == ["Once more", "Good now"]


def test_an_open_diff_is_read_again_only_for_events_of_its_tree(dashboard, board, repository, page):
    card = board.create("card", workspace=f"worktree:{repository}", reviewer="human")
    hand_in(board, card, "Done", {"app.py": "a = 1\n"})
    page.clock.set_fixed_time(0)  # so that no reading falls due by age
    drawer = visit(page, dashboard, card)
    expect(drawer.locator(".row.added")).to_contain_text("a = 1")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    for title in ("First stranger", "Second stranger"):
        board.create(title, triage=True)
        expect(page.locator("#columns")).to_contain_text(title)
    assert [url for url in asked if "/diff" in url] == []

    Path(board.show(card.id).task.workspace_path, "more.py").write_text("b = 2\n")
    with page.expect_request(re.compile("/diff")):
        board.comment(card.id, "Look again")
