"""Whatever a terminal can do for the owner, the dashboard can, short of starting and stopping its host's processes."""

import json
import re
from pathlib import Path

from fastapi.routing import iter_route_contexts
from playwright.sync_api import expect

from crewboard import Board
from crewboard.calls import registry
from crewboard.web import app

WEB = Path(app.__file__).parent

# A verb that a page does under another name, by the verb that the page sends.
DONE_BY = {
    "move": ["archive", "block", "complete", "reclaim", "shelve", "unblock"],
    "respond": ["answer"],
    "goal": ["run"],
    "projects add": ["projects try"],
    "dashboard-config-set": ["config set"],
    "dashboard-doctor": ["doctor"],
    "dashboard-nudge": ["dispatch"],
    "dashboard-profile-create": ["profiles create"],
    "dashboard-profile-edit": ["profiles edit"],
    "dashboard-setup": ["setup"],
}
# A verb that only reads or waits, by the page that shows the same.
SHOWN_AT = {
    "/": ["list", "watch", "diagnostics"],
    "/audit": ["audit"],
    "/boards": ["boards list", "boards show", "boards removed", "branding list"],
    "/cards/{task_id}/context": ["context"],
    "/cards/{task_id}/diff": ["diff"],
    "/cards/{task_id}/drawer": ["show", "why", "attachments", "events", "history", "runs", "tail", "wait"],
    "/chat": ["notify-list"],
    "/graph": ["graph"],
    "/hosts": ["hosts list"],
    "/people": ["users list", "users accounts", "sessions list", "tokens list"],
    "/profiles": ["profiles list"],
    "/profiles/{name}": ["profiles show", "memory list"],
    "/projects": ["projects list", "projects show"],
    "/runs/{run_id}/log": ["log"],
    "/schedules": ["cron list"],
    "/settings": ["config get", "config list"],
    "/spend": ["stats"],
    "/topbar": ["gateway status"],
}
LEFT_OUT = {
    "It starts or stops the host's processes": [
        *("daemon", "dashboard", "demo", "mcp"),
        *(f"gateway {what}" for what in ("run", "start", "stop", "restart", "drain", "install", "uninstall")),
    ],
    "It needs the host's processes stopped": ["restore"],
    "It serves only the terminal itself": ["completion", "boards switch", "init"],
    "A worker calls it, from the folder that it works in": ["claim", "heartbeat", "specified"],
}


def verbs_that_pages_send():
    """Return the verbs named first in a `sends()` or a script's `call()`, or second in the drawer's `action()`."""
    source = "".join(path.read_text() for path in WEB.rglob("*") if path.suffix in (".html", ".js"))
    calls = r"""(?:\bsends\(|\bcall\(|\baction\(.+?,)\s*"([\w -]+)"(?: if [\w.]+ else "([\w -]+)")?"""
    return {name for names in re.findall(calls, source) for name in names}


def test_every_verb_has_a_place_or_a_reason(monkeypatch):
    monkeypatch.setattr(registry, "PACKAGES", ["crewboard.verbs", "crewboard.cli.commands"])
    commands = {name for name, verb in registry.load().items() if verb.section}
    sent = verbs_that_pages_send()
    paths = {route.path for router in app._page_routers() for route in iter_route_contexts(router.routes)}
    assert DONE_BY.keys() <= sent
    assert SHOWN_AT.keys() <= paths
    explained = {name for table in (DONE_BY, SHOWN_AT, LEFT_OUT) for names in table.values() for name in names}
    assert commands - sent == explained


def submit(page, opener, dialog, **fields):
    page.get_by_role("button", name=opener).first.click()
    for name, value in fields.items():
        page.locator(f"#{dialog} [name^={name}]").fill(str(value))
    page.locator(f"#{dialog} .primary").click()
    expect(page.locator(f"#{dialog}")).to_be_hidden()


def press_and_agree(page, within, name):
    page.locator(within).get_by_role("button", name=name).click()
    page.locator("#question [value=yes]").click()


def test_the_forms_for_boards_and_profiles(board, model, dashboard, page, tmp_path):
    board.create("Carried over", triage=True)
    page.goto(dashboard.link)
    page.goto(f"{dashboard.url}/boards")
    submit(page, "Export", "export-default", file=tmp_path / "one.tar.gz")
    page.keyboard.press("Escape")
    submit(page, "Import…", "import", file=tmp_path / "one.tar.gz", as_slug="copy")
    expect(page.locator("#board-of-copy")).to_contain_text("Paused")
    with Board("copy") as copy:
        assert [card.title for card in copy.list()] == ["Carried over"]
    submit(page, "Set a tenant's…", "branding", tenant="acme", color="#0f766e")
    press_and_agree(page, "#brandings", "Remove")
    expect(page.locator("#brandings li")).to_have_count(0)
    (tmp_path / "hermes").mkdir()
    (tmp_path / "hermes/config.yaml").write_text("{}")
    submit(page, "Move in…", "hermes", home=tmp_path / "hermes")
    expect(page.locator("#report")).to_contain_text("Profiles added")
    page.keyboard.press("Escape")
    submit(page, "Check…", "doctor")
    expect(page.locator("#report")).to_contain_text("home:")

    board.profiles_create("writer")
    servers = {"notes": {"command": "notes-server"}, "broken": 7}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    page.goto(f"{dashboard.url}/profiles/writer")
    page.locator("#mcp input").fill(str(tmp_path / "mcp.json"))
    page.keyboard.press("Enter")
    expect(page.locator("#mcp-report")).to_contain_text("broken was left out")
    assert list(board.profiles_show("writer").mcp) == ["notes"]
    page.keyboard.press("Escape")
    press_and_agree(page, "#mcp", "Remove")
    expect(page.locator("#mcp .mono")).to_have_count(0)
    assert board.profiles_show("writer").mcp == {}


def test_the_forms_for_work_and_notices(board, model, dashboard, page):
    board.pause()
    board.profiles_create("writer")
    workflow = "title: Weekly\nsteps:\n  draft:\n    title: Draft it\n    assignee: writer\n"
    page.goto(dashboard.link)
    page.goto(f"{dashboard.url}/goals")
    roles = {"workers": "writer:One\nwriter:Two", "verifier": "writer", "synthesizer": "writer"}
    submit(page, "Start a swarm", "swarm", goal="Name the shop", **roles)
    expect(page.locator("#plan")).to_contain_text("Two")
    page.goto(f"{dashboard.url}/goals")
    submit(page, "Run a workflow", "workflow", text=workflow)
    page.locator("#plan").get_by_role("link", name="Draft it").click()
    told = page.get_by_role("link", name="What its worker is told").get_attribute("href")
    assert "Draft it" in dashboard.http.get(told).text
    press_and_agree(page, "#drawer", "Skip")
    expect(page.locator(".sheet-bar .status")).to_have_text("Skipped")

    page.goto(f"{dashboard.url}/schedules")
    submit(page, "Remind once", "new-reminder", title="Call Mia", when="2h", platform="telegram", chat_id="7")
    page.locator("#new-schedule details").evaluate("one => one.open = true")
    submit(page, "New schedule", "new-schedule", title="Weekly", expression="@weekly", workflow=workflow)
    assert {one.title: "workflow" in one.work for one in board.cron_list()} == {"Call Mia": False, "Weekly": True}

    page.goto(f"{dashboard.url}/chat")
    submit(page, "Subscribe a chat…", "subscribe", platform="telegram", chat_id="8")
    assert [one.chat_id for one in board.notify_list()] == ["8"]
    page.get_by_role("button", name="Unsubscribe").click()
    expect(page.locator("#notices .mono")).to_have_count(0)
