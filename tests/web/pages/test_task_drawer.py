import json
import re
import socket
import subprocess
from html import unescape
from pathlib import Path
from urllib.parse import unquote

import httpx2
import pytest
from playwright.sync_api import expect

from crewboard.board import tasks
from crewboard.web import markdown
from tests.support.browser import held_back
from tests.support.cli import until
from tests.support.kernel import ask

MARKUP = "<img src=x onerror=\"document.title='ran'\"><b>加粗</b>"
SCRIPT = "<script>document.documentElement.setAttribute('data-ran', 1)</script>"
TRACEBACK = """Traceback (most recent call last):
  File "app/__init__.py", line 3, in load
    read(*names, *rest, `a`, \\_)
    ~~~~^^^^^^^^
OSError: no *.csv or *.tsv"""
SVG = f'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30">{SCRIPT}</svg>'


def upload(dashboard, card, name, content):
    return dashboard.http.post("/api/upload", params={"task_id": card.id, "name": name}, content=content)


def visit(page, dashboard, card):
    page.goto(f"{dashboard.link}&card={card.id}")
    expect(page.locator("#sheet-title")).to_have_text(card.title)
    return page.locator("#drawer")


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("\ufeff# 标题\r\n", "<h1>标题</h1>"),
        ("<script>x</script>", "<p>&lt;script&gt;x&lt;/script&gt;</p>"),
        ("[a](javascript:x)", "<p>[a](javascript:x)</p>"),
        ("[a](/api/list)", '<p><a target="_blank" rel="noopener noreferrer nofollow">a</a></p>'),
        ("[a](data:image/png;base64,AA)", '<p><a target="_blank" rel="noopener noreferrer nofollow">a</a></p>'),
        (
            "![<b>](https://images.invalid/a.png)",
            '<p><a href="https://images.invalid/a.png" target="_blank" rel="noopener noreferrer nofollow">'
            "Image: &lt;b&gt;</a></p>",
        ),
        ("if __name__ is __main__, not __so bold__", "<p>if __name__ is __main__, not <strong>so bold</strong></p>"),
        (TRACEBACK, f"<pre><code>{TRACEBACK}</code></pre>"),
        ("|a|\n|-:|", "<table><thead><tr><th>a</th></tr></thead></table>"),
    ],
)
def test_markdown_runs_nothing_and_fetches_nothing(text, html):
    assert markdown.render(text).strip() == html


def test_a_result_shows_footnotes_ticks_and_links_to_its_own_files(dashboard, board, tmp_path):
    card = board.create("card")
    (tmp_path / "报告 1.pdf").write_bytes(b"%PDF")
    result = "**好。**见[报告](<out/报告 1.pdf>)、[other](gone.pdf)[^1]\n\n- [x] done\n\n[^1]: https://a.example。"
    board.complete(card.id, summary=result, artifacts=[str(tmp_path / "报告 1.pdf")])
    html = dashboard.http.get(f"/cards/{card.id}/drawer").text
    links = {label: unescape(address) for address, label in re.findall(r'<a href="([^"]*)"[^>]*>([^<]*)', html)}
    assert dashboard.http.get(links["报告"]).content == b"%PDF"
    assert links["https://a.example"] == "https://a.example"
    assert "other" not in links
    for shown in ("<strong>好。</strong>", "<sup>[1]</sup>", "☑</span>done", ">好。见报告、other"):
        assert shown in html


def test_files_keep_their_names_and_bytes_and_bad_uploads_leave_nothing(dashboard, board, home):
    card = board.create("card")
    for given, kept in [("报告 “终”.txt", "报告 “终”.txt"), ('../a"\r\nX-Y: 1.html', 'a"__X-Y: 1.html')]:
        file = upload(dashboard, card, given, b"\0bytes").json()
        got = dashboard.http.get(f"/files/{file['id']}")
        assert (file["name"], got.content, got.headers["content-type"]) == (
            kept,
            b"\0bytes",
            "application/octet-stream",
        )
        assert unquote(got.headers["content-disposition"]) == f"attachment; filename*=utf-8''{kept}"
    assert dashboard.http.get("/files/1", headers={"Range": "bytes=1-2"}).content == b"by"
    assert "no preview" in dashboard.http.get("/files/1/preview").text

    board.config_set("file_bytes", "10")
    for name, content, code in [
        ("..", b"", "invalid"),
        ("长" * 90, b"", "invalid"),
        ("a", iter([b"x" * 11]), "too_large"),
    ]:
        assert upload(dashboard, card, name, content).json()["error"]["code"] == code
    with socket.create_connection(("127.0.0.1", dashboard.port), timeout=20) as unsent:
        head = f"POST /api/upload?task_id={card.id}&name=a HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 9999999999"
        unsent.sendall(f"{head}\r\nAuthorization: Bearer {dashboard.token}\r\n\r\n".encode())
        assert unsent.recv(100).startswith(b"HTTP/1.1 413")

    address = f"/api/upload?task_id={card.id}&name=a"
    assert "not a form" in dashboard.http.post(address, files={"file": b"x"}).json()["error"]["message"]
    assert dashboard.http.post(address, content=b"x", headers={"Origin": "http://other.invalid"}).status_code == 403
    with httpx2.Client(base_url=dashboard.url, trust_env=False) as stranger:
        assert stranger.post(address, content=b"x").status_code == 401
        assert {stranger.get(path).status_code for path in ("/files/1", f"/cards/{card.id}/drawer")} == {401}
    assert len(board.attachments(card.id)) == 2 and not list(home.glob("upload-*"))
    for path in ("/files/9", "/runs/9/tail", "/runs/9/log", "/comments/9", "/cards/t_00000000/drawer"):
        assert dashboard.http.get(path).status_code == 404


def test_long_lists_are_paged_and_a_diff_is_masked_text(dashboard, board, home, tmp_path):
    card = board.create("card", body="x" * 900_000, parents=[board.create(f"parent {n}").id for n in range(45)])
    for n in range(45):
        board.comment(card.id, f"note {n}.")
    newest, oldest = (dashboard.http.get(f"/cards/{card.id}/drawer{query}").text for query in ("", "?comments=0"))
    assert ["note 44." in newest, "note 24." in newest, "<p>note 0." in oldest] == [True, False, True]
    assert newest.count('class="card-link') == 20 and len(newest) < 100_000
    assert dashboard.http.get(f"/cards/{card.id}/text/body").text == card.body

    secret = "sk-" + "a1b2c3" * 6
    (home / ".env").write_text(f"OPENAI_API_KEY={secret}\n")
    git = ["git", "-C", tmp_path / "repo", "-c", "user.name=Ada", "-c", "user.email=ada@example.invalid"]
    (tmp_path / "repo").mkdir()
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-qm", "Start", "--allow-empty"], check=True)
    work = board.claim(board.create("work", workspace=f"worktree:{tmp_path / 'repo'}").id)
    Path(work.workspace_path, "new.txt").write_text(f"<b>{secret}\n")
    diff = dashboard.http.get(f"/cards/{work.id}/diff").text
    assert "<code>&lt;b&gt;" in diff and secret not in diff


def test_a_person_edits_links_answers_and_follows_a_run(dashboard, board, page, tmp_path):
    go = tmp_path / "go"
    board.profiles_create("sh", command=f"echo 第一; until [ -e '{go}' ]; do sleep 0.05; done; echo second")
    card, other = board.create("card", body="old"), board.create("other")
    ask(board, card, "Which **colour**?")
    drawer = visit(page, dashboard, card)

    drawer.get_by_text("Edit", exact=True).click()
    drawer.get_by_label("Title", exact=True).fill("新标题")
    board.edit(card.id, body="edited elsewhere")
    page.keyboard.press("Enter")
    expect(drawer.locator("#sheet-title")).to_have_text("新标题")
    expect(drawer.locator(".sheet-body")).to_have_text("edited elsewhere")
    drawer.get_by_text("Edit", exact=True).click()
    expect(drawer.get_by_label("Body")).to_have_value("edited elsewhere")
    drawer.get_by_label("Body").fill("mine")
    board.edit(card.id, body="theirs")
    expect(drawer.locator(".sheet-body")).to_have_text("theirs")
    drawer.get_by_role("button", name="Save").click()
    expect(drawer.locator(".refusal")).to_contain_text("edited elsewhere")
    page.errors[:] = [error for error in page.errors if "409" not in error]
    expect(drawer.get_by_label("Body")).to_have_value("mine")
    assert board.show(card.id).task.body == "theirs"
    drawer.get_by_role("button", name="Save").click()
    expect(drawer.locator(".sheet-body")).to_have_text("mine")

    drawer.get_by_label("Assignee").press("ArrowDown")
    expect(drawer.get_by_label("Assignee")).to_have_value("sh")
    drawer.get_by_label("Priority").fill("7")
    page.keyboard.press("Enter")
    until(lambda: board.show(card.id).task.priority == 7)
    assert board.show(card.id).task.assignee is None
    priority = drawer.get_by_label("Priority")
    expect(priority).not_to_have_attribute("aria-busy", "true")
    board.edit(card.id, priority=3)
    expect(priority).to_have_value("3")
    with held_back(page, "**/drawer?*"):
        board.edit(card.id, priority=4)
        priority.fill("9")
        with page.expect_response("**/api/edit?*") as stale:
            page.keyboard.press("Enter")
    expect(priority).to_have_value("4")
    assert (stale.value.status, board.show(card.id).task.priority) == (409, 4)
    page.errors[:] = [error for error in page.errors if "409" not in error]
    drawer.get_by_label("Assignee").select_option("sh")

    drawer.get_by_label("Add to Needs").fill(other.id)
    page.keyboard.press("Enter")
    drawer.get_by_role("link", name="other").click()
    expect(drawer.locator("#sheet-title")).to_have_text("other")
    assert f"card={other.id}" in page.url
    page.go_back()
    drawer.get_by_label(f"Remove the link to {other.id}").click()
    until(lambda: not board.show(card.id).parents)

    drawer.get_by_label("Answer").fill("Blue")
    page.keyboard.press("Control+Enter")
    expect(drawer.locator(".log")).to_contain_text("第一", timeout=20_000)
    go.touch()
    expect(drawer.locator(".log")).to_contain_text("第一\nsecond")
    expect(drawer.locator(".callout")).to_have_count(0)
    drawer.get_by_role("button", name="Archive").click()
    until(lambda: board.show(card.id).task.status == "archived")
    assert [comment.body for comment in board.show(card.id).comments] == ["Blue"]
    page.keyboard.press("Escape")
    expect(drawer).to_be_empty()
    assert "card=" not in page.url


def test_a_draft_outlasts_its_question_and_answers_no_other(dashboard, board, page):
    card = board.create("card")
    ask(board, card, "Is blue OK?")
    drawer = visit(page, dashboard, card)
    drawer.get_by_label("Answer").fill("Yes")
    drawer.get_by_label("Close").click()
    board.unblock(card.id)
    ask(board, card, "Delete the data?")
    page.go_back()
    expect(drawer.get_by_label("Answer")).to_have_value("Yes")
    drawer.get_by_role("button", name="Answer").click()
    expect(page.locator(".toast")).to_contain_text("added as a comment")
    assert board.show(card.id).task.status == "blocked"

    drawer.get_by_label("Answer").fill("No")
    board.unblock(card.id)
    expect(drawer.get_by_label("Comment", exact=True)).to_have_value("No")
    assert [comment.body for comment in board.show(card.id).comments] == ["Yes"]


@pytest.mark.parametrize("part", ["question", "result"])
def test_a_result_that_a_selection_hides_is_not_approved(dashboard, board, page, part):
    card = board.create("card", reviewer="human")
    board.complete(card.id, summary="first question", result="first result")
    drawer = visit(page, dashboard, card)
    text = drawer.locator(f"[data-key={part}] .prose")
    text.select_text()
    board.request_changes(card.id, "Shorter")
    board.complete(card.id, summary="second question", result="second result")
    board.comment(card.id, "Redone")
    expect(drawer.locator(".comment").last).to_contain_text("Redone")
    expect(text).to_have_text(f"first {part}")
    drawer.get_by_role("button", name="Approve").click()
    expect(drawer.locator(".refusal")).to_contain_text("has moved on")
    page.errors[:] = [error for error in page.errors if "409" not in error]
    expect(text).to_have_text(f"second {part}")
    assert board.show(card.id).task.status == "review"
    drawer.get_by_role("button", name="Approve").click()
    expect(drawer.locator(".sheet-bar .chip.status")).to_have_text("Done")


def test_a_check_is_shown_with_its_values(dashboard, board):
    card = board.create("card", verify='test -e "$page"')
    with board.write() as tx:
        tasks.update(tx, tasks.get(tx, card.id), verify_env={"page": "index.html"})
    assert "page=index.html; test -e" in dashboard.http.get(f"/cards/{card.id}/drawer").text


def test_an_update_keeps_drafts_selection_and_scroll_and_markup_stays_text(dashboard, board, page):
    card = board.create(
        MARKUP, body="First.\n\n" + f"{MARKUP} ![a]({dashboard.url}/absent.png)\n\n" * 60, tenant=MARKUP
    )
    board.block(card.id, MARKUP)
    board.comment(card.id, MARKUP, author=MARKUP)
    drawer = visit(page, dashboard, card)
    expect(drawer.locator("img")).to_have_count(0)
    drawer.locator("#reply textarea").fill("半句")
    page.evaluate("getSelection().selectAllChildren(document.querySelector('.sheet-body p'))")
    drawer.locator(".sheet-content").evaluate("content => content.scrollTop = 500")
    top = drawer.locator(".sheet-body").bounding_box()["y"]

    board.edit(card.id, body=card.body.replace("First", "Changed"))
    board.unblock(card.id, reason="from elsewhere")
    expect(drawer.locator(".comment").last).to_contain_text("from elsewhere")
    assert page.evaluate("getSelection().toString()").strip() == "First."
    assert drawer.locator(".sheet-body").bounding_box()["y"] == pytest.approx(top, abs=1)
    page.evaluate("getSelection().removeAllRanges()")
    expect(drawer.locator(".sheet-body p").first).to_have_text("Changed.")
    drawer.get_by_label("Close").click()
    page.go_back()
    expect(drawer.get_by_label("Comment", exact=True)).to_have_value("半句")
    drawer.get_by_role("button", name="Comment", exact=True).click()
    expect(drawer.locator(".comment").last).to_contain_text("半句")
    expect(drawer.get_by_label("Comment", exact=True)).to_have_value("")

    files = {"图.svg": SVG, "page.html": f"<h1>Report</h1>{SCRIPT}", "notes.md": "# Notes", "a.txt": MARKUP}
    chosen = [{"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in files.items()]
    drawer.locator("[type=file]").set_input_files(chosen)
    for name in files:
        drawer.locator(".file summary").get_by_text(name).click()
    expect(drawer.locator(".file img")).to_have_js_property("naturalWidth", 40)
    expect(drawer.frame_locator("iframe").locator("h1")).to_have_text("Report")
    expect(drawer.locator(".paper h1")).to_have_text("Notes")
    expect(drawer.locator(".file pre")).to_have_text(MARKUP)
    drawer.locator(".file", has_text="a.txt").get_by_role("button", name="Remove").click()
    page.locator("#question").get_by_role("button", name="Remove").click()
    expect(drawer.locator(".file")).to_have_count(3)
    for file in board.attachments(card.id)[:2]:
        page.goto(f"{dashboard.url}/files/{file.id}?inline=true")
        assert page.evaluate("[origin, document.documentElement.getAttribute('data-ran')]") == ["null", None]
    page.errors[:] = [error for error in page.errors if "Blocked script execution" not in error]


def test_drawer_shows_earlier_results_and_artifacts(dashboard, board, page, tmp_path):
    card = board.create("Report")
    for text in (MARKUP, "second"):
        board.claim(card.id)
        (tmp_path / "report.txt").write_text(text)
        board.complete(card.id, result=text, artifacts=[str(tmp_path / "report.txt")])
        if text == MARKUP:
            board.retry(card.id)
    drawer = visit(page, dashboard, card)
    drawer.locator('[data-key="revisions"] summary').click()
    expect(drawer.locator('[data-key="revisions"] .prose')).to_have_text(MARKUP)
    expect(drawer.locator('[data-key="files"] .file')).to_have_count(1)
    link = drawer.locator('[data-key="superseded"] a').get_attribute("href")
    assert dashboard.http.get(link).text == MARKUP


def test_a_preview_reads_a_file_in_its_own_encoding(dashboard, board):
    upload(dashboard, board.create("card"), "a.csv", "张三,北京".encode("gbk"))
    preview = dashboard.http.get("/files/1/preview").text
    assert "张三,北京" in preview and "shown as gbk" in preview


def test_a_goals_drawer_offers_what_its_last_subtask_handed_in(dashboard, board, tmp_path):
    goal = board.create("Goal")
    step = board.create("Write")
    with board.write() as tx:
        tasks.update(tx, step, part_of=goal.id, root_id=goal.id)
    (tmp_path / "report.txt").write_text("The report")
    board.complete(step.id, artifacts=[str(tmp_path / "report.txt")])
    html = dashboard.http.get(f"/cards/{goal.id}/drawer").text
    [link] = re.findall(r'<a href="([^"]*)" download>', html)
    assert dashboard.http.get(link).text == "The report"


def test_a_failed_card_shows_its_exact_error_its_roles_trouble_and_retry(dashboard, board):
    error = "no *a* in __all__ or `b`"
    board.profiles_create("sh", command=f"echo '{error}' >&2; exit 1")
    card = board.create("card", assignee="sh", max_retries=1)
    until(lambda: board.show(card.id).task.status == "blocked")
    html = dashboard.http.get(f"/cards/{card.id}/drawer").text
    assert error in re.search(r'data-key="question".*?</section>', html, re.DOTALL)[0]
    assert ">Retry</button>" in html and "cannot run it" not in html

    board.profiles_create("keyless", model="anthropic:claude-sonnet-4-5")
    for waiting in (board.create("a", assignee="keyless"), board.create("b", assignee="keyless", parents=[card.id])):
        assert "ANTHROPIC_API_KEY" in dashboard.http.get(f"/cards/{waiting.id}/drawer").text


def test_each_button_that_moves_a_card_acts_only_on_the_card_as_it_was_shown(dashboard, board):
    card = board.create("card", triage=True)
    steps = [
        ("Start", "ready"),
        ("To triage", "triage"),
        ("Start", "ready"),
        ("Mark done", "done"),
        ("Archive", "archived"),
        ("Run again", "ready"),
        ("Restart", "ready"),
        ("Hold", "blocked"),
    ]
    for label, status in steps:
        if label == "Restart":
            board.claim(card.id)
        html = dashboard.http.get(f"/cards/{card.id}/drawer").text
        arguments = json.loads(unescape(re.search(rf'data-args="([^"]*)"[^>]*>{label}<', html)[1]))
        assert dashboard.http.post("/api/move", json=arguments).json()["status"] == status
        assert dashboard.http.post("/api/move", json=arguments).status_code == 409


def test_each_action_of_the_drawer_is_tied_to_what_was_shown(dashboard, board, model):
    board.pause()
    board.profiles_create("sh", command="true")

    def as_shown(verb, card):
        html = dashboard.http.get(f"/cards/{card.id}/drawer").text
        arguments = json.loads(unescape(re.search(f'data-send="/api/{verb}" data-args="([^"]*)"', html)[1]))
        return arguments | ({"profile_name": "sh"} if verb == "assign" else {})

    for verb in ("cancel", "promote", "specify", "decompose", "assign"):
        card = board.create(verb, assignee="sh", at="2h") if verb == "promote" else board.create(verb, triage=True)
        stale = as_shown(verb, card)
        board.edit(card.id, title="Something else")
        before = board.show(card.id).events
        assert "has moved on" in dashboard.http.post(f"/api/{verb}", json=stale).json()["error"]["message"]
        assert board.show(card.id).events == before
        assert dashboard.http.post(f"/api/{verb}", json=as_shown(verb, card)).status_code == 200
