"""The first run, profiles, settings and chat. Every provider is a scripted one on loopback."""

import re
import threading

import pytest
from playwright.sync_api import expect

from crewboard.domain.chat import Address
from crewboard.services import role_troubles
from crewboard.services.chat import inbox, tenants
from crewboard.settings import secrets
from crewboard.settings.config import Settings
from crewboard.settings.config_files import documented
from tests.support import team
from tests.support.browser import held_back
from tests.support.cli import until
from tests.support.model import ScriptedModel, call, complete_at_once, error, say

KEY = "sk-right-0123456789"
expect.set_options(timeout=20_000)


@pytest.fixture
def admin(board):
    team.add_people(board)
    with team.client_of(board, "admin") as client:
        yield client


def state_on(client, path, near):
    return re.search(rf"(?s){near}.*?state(?:&#34;: &#34;|\" value=\")(\w+)", client.get(path).text)[1]


def test_a_key_typed_before_the_scripts_have_come_stays_with_its_provider(dashboard, page):
    page.goto(dashboard.link)
    with held_back(page, "**/start.js"):
        page.goto(f"{dashboard.url}/start", wait_until="commit")
        page.locator("#setup [name=model]").fill("of the first provider")
        page.get_by_label("Provider").select_option("other")
        page.get_by_label("Key").fill(KEY)
    page.wait_for_load_state()
    expect(page.get_by_label("Key")).to_have_value(KEY)
    expect(page.locator("#setup [name=model]")).to_have_value("")


def test_empty_home_leads_from_a_key_to_a_finished_goal(dashboard, page, board, home):
    released = threading.Event()

    def script(request):
        key = request.headers["authorization"].removeprefix("Bearer ")
        if key == "sk-hangs-0123456789":
            released.wait(60)
        if key != KEY:
            return error(401, f"Incorrect API key {key}")
        return complete_at_once(request) if "kanban_complete" in request.tools else say("OK")

    def try_key(key):
        page.get_by_label("Key").fill(key)
        page.keyboard.press("Enter")

    page.goto(dashboard.link)
    page.get_by_role("link", name="Choose a provider to begin").click()
    expect(page.get_by_label("Address")).to_be_hidden()
    with ScriptedModel(script) as server:
        server.pages["/v1/models"] = {"data": [{"id": "tiny"}]}
        page.get_by_label("Provider").select_option("other")
        page.get_by_label("Address").fill(server.url)
        try_key("sk-wrong-0123456789")
        expect(page.locator(".refusal")).to_contain_text("HTTP 401: Incorrect API key [secret]", timeout=90_000)

        board.config_set("model_idle_seconds", "0.5")
        try_key("sk-hangs-0123456789")
        expect(page.locator(".refusal")).to_contain_text("could not be reached")
        released.set()
        board.config_set("model_idle_seconds", "")
        assert not (home / ".env").exists() and not board.settings.model

        try_key(KEY)
        expect(page.locator("#answered")).to_contain_text("tiny answered")
        assert secrets.stored(board.home)["MODEL_API_KEY"] == KEY
        assert KEY not in page.evaluate("JSON.stringify(sessionStorage) + document.forms.setup.key.value")
        expect(page.get_by_label("Goal", exact=True)).to_be_focused()
        page.keyboard.type("Write a haiku")
        page.keyboard.press("Enter")
        page.wait_for_url("**/goals/t_*")
        goal = board.list()[0]
        board.wait([goal.id], timeout=60)
        assert board.show(goal.id).task.status == "done"
    page.errors[:] = [one for one in page.errors if "400" not in one]


def test_saved_key_is_never_shown_nor_sent_to_another_address(admin, board):
    board.config_set("MODEL_API_KEY", KEY)
    board.config_set("OPENAI_API_KEY", KEY)
    board.config_set("TELEGRAM_BOT_TOKEN", f"1:{KEY}")
    board.config_set("search_url", "http://ada:hunter@127.0.0.1:0")
    with ScriptedModel(lambda request: say("OK")) as server:
        given = {"address": server.url, "model": "tiny", "state": "unset"}
        assert "Paste a key" in admin.post("/api/dashboard-setup", json=given | {"provider": "openai"}).text
        assert admin.post("/api/dashboard-setup", json=given | {"provider": "other"}).is_success
        assert admin.post("/api/dashboard-setup", json=given | {"provider": "other"}).status_code == 409
    assert [request.headers["authorization"] for request in server.requests] == ["Bearer none"]
    for path in ("/start", "/settings", "/chat", "/audit"):
        assert not re.search(f"{KEY}|hunter", admin.get(path).raise_for_status().text)
    assert set(re.findall(r'id="setting-(\w+)"', admin.get("/settings").text)) == documented(Settings).keys()


def test_only_an_admin_sets_things_up(admin, board):
    board.profiles_edit("writer", soul="Private instructions")
    sent = {
        "/api/dashboard-setup": {"provider": "other", "state": "unset"},
        "/api/dashboard-config-set": {"key": "max_runs", "value": "2", "state": "unset"},
        "/api/dashboard-chat-tie": {"platform": "telegram", "chat_id": "7", "thread_id": "", "state": "unset"},
        "/api/dashboard-profile-create": {"name": "other"},
        "/api/dashboard-skill-save": {"name": "writer", "skill": "a", "text": "b", "state": "unset"},
        "/api/dashboard-skill-rm": {"name": "writer", "skill": "a", "state": "unset"},
        "/profiles/writer": {"soul": "Mine"},
    }
    with team.client_of(board, "member") as member:
        assert {member.post(path, json=given).status_code for path, given in sent.items()} == {403}
        assert {member.get(path).status_code for path in ("/start", "/settings", "/chat")} == {403}
        assert "Private instructions" not in member.get("/profiles/writer").raise_for_status().text
    assert "Private instructions" in admin.get("/profiles/writer").text


def test_profile_is_made_edited_tried_and_removed_and_stale_forms_save_nothing(dashboard, page, board, model, home):
    def save(form, name="Save"):
        page.locator(form).get_by_role("button", name=name).click()

    model.script = lambda request: call("kanban_complete", summary="I translate.")
    page.goto(dashboard.link)
    page.goto(f"{dashboard.url}/profiles")
    page.get_by_role("button", name="New profile").click()
    page.locator("#new-profile").get_by_label("Name").fill("Translator")
    page.get_by_label("Start from").select_option("writer")
    with held_back(page, "**/drafts.js"):  # what is typed before the page's scripts have come counts too
        save("#new-profile", "Create")
        expect(page.locator("#soul")).not_to_be_empty()
        page.locator("#soul").fill("Translate 文本.")
    page.wait_for_load_state()
    page.get_by_role("checkbox", name="memory").check()
    board.profiles_edit("translator", soul="Edited elsewhere.")
    save("#profile-settings")
    expect(page.locator(".refusal")).to_contain_text("changed elsewhere")
    assert board.profiles_show("translator").soul() == "Edited elsewhere."
    save("#profile-settings")
    expect(page.locator(".toast")).to_have_text("Saved.")
    saved = board.profiles_show("translator")
    assert saved.soul() == "Translate 文本." and {"memory", "files"} <= set(saved.toolsets)

    page.get_by_text("Add a skill").click()
    page.locator("#new-skill").get_by_label("Name").fill("tone")
    page.locator("#new-skill textarea").fill("When writing to clients.")
    save("#new-skill", "Add")
    page.locator("#skill-tone summary").click()
    page.get_by_label("A new note").fill("Ada likes it short.")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Note", exact=True)).to_have_value("Ada likes it short.")
    save("#test-run", "Run it")
    expect(page.locator("#test-result")).to_contain_text("I translate.")
    assert all(words in model.requests[0].text for words in ("Translate 文本.", "When writing", "likes it short"))
    save("#profile > header", "Remove")
    save("#question", "Remove")
    expect(page.locator("#role-translator")).to_contain_text("No profile has this name")

    board.config_set("XAI_API_KEY", "first-0123456789")
    page.goto(f"{dashboard.url}/settings")
    page.locator("#setting-max_runs").fill("7")
    page.locator("#variable-XAI_API_KEY").fill("typed-0123456789")
    board.config_set("max_runs", "9")
    board.config_set("XAI_API_KEY", "newer-0123456789")
    for form in ("#row-max_runs", "#row-XAI_API_KEY"):  # the first refusal has the page read again
        save(form)
        expect(page.locator(f"{form} .refusal")).to_be_visible()
    assert (board.settings.max_runs, secrets.stored(board.home)["XAI_API_KEY"]) == (9, "newer-0123456789")
    save("#row-XAI_API_KEY", "Remove")
    save("#question", "Remove")
    expect(page.locator("#unset-keys #row-XAI_API_KEY")).to_be_attached()
    page.errors[:] = [one for one in page.errors if "409" not in one]


def test_coding_agent_is_made_and_a_skill_is_removed(admin, board, home):
    assert admin.post("/api/dashboard-profile-create", json={"name": "dev", "source": "codex"}).is_success
    assert board.profiles_show("dev").agent == "codex" and admin.get("/profiles/dev").is_success

    admin.post("/api/dashboard-profile-create", json={"source": "researcher"})
    skill = {"name": "researcher", "skill": "tone", "state": "unset"}
    assert admin.post("/api/dashboard-skill-save", json=skill | {"text": "Be brief."}).is_success
    assert admin.post("/api/dashboard-skill-save", json=skill | {"text": "Another."}).status_code == 409
    assert admin.post("/api/dashboard-skill-save", json=skill | {"text": "x", "skill": "../x"}).status_code == 400
    skill["state"] = state_on(admin, "/profiles/researcher", 'id="skill-tone"')
    assert admin.post("/api/dashboard-skill-rm", json=skill).is_success
    assert [file.read_text() for file in board.home.removed.glob("skill-*/SKILL.md")] == ["Be brief."]


@pytest.mark.parametrize(("status", "kind"), [(401, "key_rejected"), (503, "provider_down")])
def test_role_shows_why_it_cannot_work(dashboard, board, model, status, kind):
    model.script = lambda request: error(status, "The provider's own words")
    board.profiles_create("keyless", model="openai:gpt")
    board.profiles_create("fine", command="true")
    board.profiles_create("writer")
    board.create("Write", assignee="writer")

    until(lambda: "writer" in role_troubles.of_all(board))

    kinds = {name: trouble.kind for name, trouble in role_troubles.of_all(board).items()}
    assert kinds == {"keyless": "unusable", "writer": kind}
    assert "OPENAI_API_KEY" in dashboard.http.get("/profiles").text
    for path in ("/profiles", "/profiles/writer"):
        assert f"HTTP {status}: The provider&#39;s own words" in dashboard.http.get(path).text


def test_chat_is_tied_as_it_was_shown(admin, board):
    chat = Address("telegram", "7", "")
    inbox.tie(board, chat, inbox.Thread())
    board.config_set("TELEGRAM_BOT_TOKEN", f"1:{KEY}")
    assert "Nobody is allowed yet" in admin.get("/chat").text
    given = chat._asdict() | {"to_board": "default", "tenant": "acme", "state": state_on(admin, "/chat", 'id="tie-')}

    assert admin.post("/api/dashboard-chat-tie", json=given).is_success
    assert admin.post("/api/dashboard-chat-tie", json=given | {"tenant": ""}).status_code == 409

    assert (inbox.thread(board, chat).board, tenants.of_chat(board, chat)) == ("default", "acme")
    assert 'value="acme"' in admin.get("/chat").text
