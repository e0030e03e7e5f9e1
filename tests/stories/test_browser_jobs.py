"""A consultant's job and an engineer's, from `pip install` and `kanban dashboard` on an empty home, in Chromium alone.

Neither story uses the Python API or another command. The scripted model takes each fact from a request.
"""

import re
import threading
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.stories import test_documents as consulting
from tests.support import browser
from tests.support.cli import Kanban
from tests.support.dashboard import Dashboard
from tests.support.git import git
from tests.support.model import CARD_LINE, ScriptedModel, call, error, say, together

pytestmark = pytest.mark.timeout(400)

KEY = "sk-pasted-0123456789"
PATIENCE = 120_000  # milliseconds, for work that takes several workers on a busy machine


@pytest.fixture
def provider():
    """A model that needs the key, and that the home has not heard of. Set `provider.work` to say how it works."""

    def script(request):
        if request.headers["authorization"] != f"Bearer {KEY}":
            return error(401, "Incorrect API key")
        return server.work(request) if CARD_LINE.match(request.context) else say("OK")

    with ScriptedModel(script) as server:
        server.pages["/v1/models"] = {"data": [{"id": "scripted"}]}
        yield server


@pytest.fixture
def kanban(installed, tmp_path, monkeypatch):
    """The command of the built wheel, run outside the checkout."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    with closing(Kanban(installed / "bin/kanban")) as command:
        yield command


@pytest.fixture
def open_dashboard(provider, kanban):
    """Starts the dashboard, and opens its link with Playwright's options. An error in the page fails the test."""
    errors = []

    def open_page(**options):
        dashboard = Dashboard(kanban)
        dashboard.http.close()
        page = chromium.new_page(**options)
        page.set_default_timeout(PATIENCE)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda fault: errors.append(str(fault)))
        page.goto(dashboard.link)
        return page

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(**browser.launch_options())
        yield open_page
    assert errors == []


def shows(place, text):
    expect(place).to_contain_text(text, timeout=PATIENCE)


def first_run(page, provider):
    page.locator("#first-run a").click()
    page.wait_for_url("**/start*")
    form = page.locator("#setup")
    form.locator("[name=provider]").select_option("other")
    form.locator("[name=address]").fill(provider.url)
    form.locator("[name=key]").fill(KEY)
    form.get_by_role("button").click()
    shows(page.locator("#model-state"), "scripted")


GOAL = "根据客户的资料，写一份门店扩张建议"
CHANGE = "预算改为200万元"
SHORTER = "再短一点"


class Consultancy:
    """The writer's first report is held back until the change of mind has been sent, so that it comes halfway."""

    def __init__(self):
        self.writing = threading.Event()
        self.changed = threading.Event()

    def __call__(self, request):
        if request.title == "缩短报告":
            return consulting.shorten(request)
        if request.title == "撰写报告":
            return self.write(request)
        if request.title == GOAL and CHANGE in request.text:
            return call("kanban_complete", summary="已转告撰稿人。")
        step = call("kanban_create", title={GOAL: "撰写报告", SHORTER: "缩短报告"}[request.title], assignee="writer")
        return step + call("kanban_complete", summary="已交给撰稿人。")

    def write(self, request):
        if request.turns == 0:
            self.writing.set()
            self.changed.wait(PATIENCE / 1000)
            return consulting.write(request)
        if request.turns == 1:
            return consulting.write(request, budget=re.search(r"预算改为(\d+万元)", request.text)[1])
        return call("kanban_complete", summary="建议先在华东增开门店。", artifacts=["门店建议.pdf"])


def reply(page, text):
    page.get_by_label("回复").fill(text)
    page.get_by_role("button", name="发送", exact=True).tap()
    shows(page.locator("#conversation .own").last, text)


def downloaded_report(page):
    with page.expect_download() as started:
        page.get_by_role("link", name="下载 门店建议.pdf", exact=True).tap()
    assert started.value.suggested_filename == "门店建议.pdf"
    text, _ = consulting.read(started.value.path().read_bytes())
    return text


def test_a_consultant_changes_a_report_halfway_and_has_it_shortened(provider, open_dashboard, tmp_path):
    provider.work = crew = Consultancy()
    page = open_dashboard(**browser.PHONE, locale="zh-CN")
    shows(page.locator("#first-run"), "模型")
    first_run(page, provider)

    box = page.locator("#goal-box")
    box.get_by_label("目标", exact=True).fill(GOAL)
    box.get_by_text("选项", exact=True).tap()
    expect(box.get_by_label("给团队的文件")).to_be_in_viewport(timeout=PATIENCE)
    files = consulting.clients_files(tmp_path)
    box.get_by_label("给团队的文件").set_input_files(
        [{"name": file.name, "mimeType": "application/octet-stream", "buffer": file.data} for file in files]
    )
    shows(box, "销售.csv")
    box.get_by_role("button", name="开始").tap()
    assert crew.writing.wait(PATIENCE / 1000)
    shows(page.locator("#plan"), "等待子任务：“撰写报告”")

    reply(page, CHANGE)
    shows(page.locator("#conversation"), "已转告撰稿人。")
    crew.changed.set()
    shows(page.locator("#result"), "建议先在华东增开门店。")
    long = downloaded_report(page)

    reply(page, SHORTER)
    shows(page.locator("#result"), "已删去分析一节。")
    short = downloaded_report(page)
    expect(page.locator("#conversation").get_by_role("link", name="门店建议.pdf")).to_have_count(2)

    for text in (long, short):
        assert all(words in text for words in ("建议青禾茶业先在华东增开门店", "1,280万元", "预算为200万元"))
        assert "300万元" not in text
    assert "盖有红章" in long
    assert len(short) < 0.75 * len(long)
    assert page.evaluate("document.documentElement.scrollWidth") == browser.PHONE["viewport"]["width"]


CHECK = 'for script in *.sh; do sh -n "$script" || exit 1; done'
ISSUES = {
    "Add hello.sh": "It prints hello.",
    "Add bye.sh": "It prints bye.",
    "Add thanks.sh": "It prints thanks.",
    "Add sorry.sh": "It prints sorry.",
    "Add colour.sh": "Ask me what it prints.",
    "Add version.sh": "It prints one.",
}
PRINTS = {"hello": "hello", "bye": "bye", "thanks": "thanks", "sorry": "sorry", "colour": "blue", "version": "two"}


def engineering(request):
    if "kanban_approve" in request.tools:
        return call("kanban_approve")
    name = request.title.removeprefix("Add ")
    told = re.findall(r"(?:It prints|Make it print) (\w+)", request.text)
    if not told:
        return call("kanban_block", reason="What should it print?", choices=["Make it print red", "Make it print blue"])
    return together(
        call("write_file", path=name, content=f"#!/bin/sh\necho {told[-1]}\n"),
        call("kanban_complete", summary=f"{name} prints {told[-1]}."),
    )


def add_project(page, folder):
    page.get_by_text("Manage", exact=True).click()
    page.get_by_role("link", name="Projects").click()
    page.get_by_label("Folder of a git repository").fill(str(folder))
    page.get_by_role("button", name="Look at it").click()
    page.wait_for_url("**/projects/new*")
    form = page.locator("#new-project")
    form.locator("[name=check]").fill(CHECK)
    form.locator("[name=land]").select_option("merge")
    form.locator("[name=reviewer]").fill("reviewer")
    form.get_by_role("button", name="Add the project").click()
    shows(page.locator("#projects"), "Is merged into main")


def put_up(page, title, brief, reviewer):
    form = page.locator("#card-form")
    form.get_by_label("Title").fill(title)
    form.get_by_label("Brief").fill(brief)
    form.get_by_label("Assignee").select_option("coder")
    form.get_by_label("Project").select_option("shop")
    form.get_by_label("Reviewer").fill(reviewer)
    form.get_by_role("button", name="Create").click()
    page.wait_for_url(re.compile("card=t_"), wait_until="commit")


def test_an_engineer_puts_up_six_issues_and_finds_them_on_main(provider, open_dashboard, tmp_path):
    shop = tmp_path / "shop"
    shop.mkdir()
    (shop / "start.sh").write_text("echo start\n")
    git(shop, "init", "-qb", "main")
    git(shop, "add", ".")
    git(shop, "commit", "-qm", "Start")
    provider.work = engineering
    page = open_dashboard(**browser.DESKTOP)
    first_run(page, provider)
    add_project(page, shop)
    page.locator("#goal-box").get_by_text("Options", exact=True).click()
    card_form = page.get_by_role("link", name="One card, with every option").evaluate("link => link.href")
    for title, brief in ISSUES.items():
        page.goto(card_form)
        put_up(page, title, brief, reviewer="human" if title == "Add version.sh" else "")

    page.get_by_role("link", name="Inbox").click()
    page.wait_for_url("**/inbox*")
    page.get_by_role("article", name="Add colour.sh").get_by_role("button", name="Make it print blue").click()
    page.get_by_role("article", name="Add version.sh").get_by_role("link", name="See the work").click()
    drawer = page.get_by_role("dialog", name="Add version.sh")
    shows(drawer.locator(".check"), "passed")
    drawer.get_by_label("Comment on line 2").click()
    drawer.get_by_label("Comment on version.sh:2", exact=True).fill("Make it print two")
    drawer.get_by_role("button", name="Send back").click()
    shows(drawer, "version.sh prints two.")
    shows(drawer.locator('[data-path="version.sh"]'), "echo two")
    drawer.get_by_role("button", name="Approve").click()
    shows(drawer.locator(".sheet-bar .chip"), "Done")
    drawer.get_by_role("button", name="Close").click()
    shows(page.locator("#inbox"), "Nothing needs you")

    page.get_by_role("link", name="Board", exact=True).click()
    for title in ISSUES:
        page.get_by_role("region", name="Done").get_by_text(title, exact=True).wait_for()
    landed = {name: git(shop, "show", f"main:{name}.sh").split()[-1] for name in PRINTS}
    assert landed == PRINTS
    assert git(shop, "status", "--porcelain") == ""
