import stat

from tests.agent.models.provider_fakes import FAKES, KEY
from tests.support.model import ScriptedModel, complete_at_once, error, say


def test_setup_saves_a_model_only_once_it_has_answered(kanban, board, home):
    def script(request):
        if request.headers["authorization"] != "Bearer sk-right":
            return error(401, "Incorrect API key")
        return complete_at_once(request) if "kanban_complete" in request.tools else say("OK")

    with ScriptedModel(script) as server:
        assert "Incorrect API key" in kanban.refused("setup", stdin=f"other\n{server.url}\nsk-wrong\ntiny\n")
        assert not (home / ".env").exists()
        assert not (home / "config.toml").exists()

        done = kanban.run("setup", stdin=f"Other\r\n{server.url}\r\nsk-right\r\ntiny\r\n")
        assert "is now the default model" in done.stdout, done.stderr
        assert "sk-right" not in done.stdout + done.stderr + (home / "config.toml").read_text()
        assert "tiny answered" in done.stdout and len(server.requests) == 2
        listed = kanban("config", "list")
        assert server.url in listed and "sk-right" not in listed
        assert "sk-right" in (home / ".env").read_text()
        assert stat.S_IMODE((home / ".env").stat().st_mode) == 0o600

        board.profiles_create("writer")
        task = board.create("Write a haiku", assignee="writer")
        kanban("dispatch")
        assert board.show(task.id).task.status == "done"
        assert server.requests[-1].body["model"] == "tiny"


def test_setup_names_what_is_missing(kanban, home):
    refusal = kanban.refused("setup")
    assert "Nothing was changed" in refusal and "--model PROVIDER:NAME" in refusal
    assert "anthropic" in kanban.refused("setup", stdin="antropic\n").partition("is not a provider.")[2]
    assert "OPENAI_API_KEY is not set" in kanban.refused("setup", stdin="openai\n\n\n")
    assert not (home / "config.toml").exists()


def test_setup_lists_a_servers_models_and_proposes_one(kanban, home):
    with ScriptedModel(lambda request: say("OK")) as server:
        server.pages["/v1/models"] = {"data": [{"id": "qwen:7b"}, {"id": "mistral:7b"}]}
        done = kanban.run("setup", stdin=f"other\n{server.url}\n\n\n")
    assert "Its models: mistral:7b, qwen:7b" in done.stderr
    assert "mistral:7b answered" in done.stdout
    assert server.requests[0].body["model"] == "mistral:7b"


def test_setup_asks_azure_for_its_endpoint_and_deployment(kanban, home):
    with ScriptedModel(FAKES["azure"]) as server:
        done = kanban.run("setup", stdin=f"azure\n{server.url.removesuffix('/v1')}\n{KEY}\nmine\n")
    assert "azure:mine answered" in done.stdout, done.stderr
    assert f"AZURE_OPENAI_API_KEY={KEY}" in (home / ".env").read_text().replace('"', "").replace("'", "")
