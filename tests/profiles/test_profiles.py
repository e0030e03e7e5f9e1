from pathlib import Path

import pytest

from crewboard.domain.errors import CrewboardError, Invalid, NotFound
from crewboard.profiles.models import ModelChoice, choose, parse
from crewboard.profiles.profile import Profile
from crewboard.settings import providers
from crewboard.settings.config import Settings

URL, OTHER = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"
SERVER = {"model": "local", "base_url": URL, "api_key_env": "LOCAL_KEY"}
CLAUDE = ("anthropic", "claude", None, "ANTHROPIC_API_KEY")


@pytest.mark.parametrize(
    ("card", "role", "settings", "chosen"),
    [
        ("anthropic:claude", {"model": "ollama:a"}, {"model": "ollama:b"}, CLAUDE),
        (None, {"model": "Ollama:qwen3:8b"}, {"model": "ollama:b"}, ("ollama", "qwen3:8b")),
        (None, {}, SERVER, ("compatible", "local", URL, "LOCAL_KEY")),
        ("qwen3:8b", SERVER, {}, ("compatible", "qwen3:8b", URL, "LOCAL_KEY")),
        (None, {"model": "mine", "base_url": OTHER}, SERVER, ("compatible", "mine", OTHER, None)),
        ("anthropic:claude", SERVER, SERVER, CLAUDE),
        ("qwen:7b", SERVER, {}, ("compatible", "qwen:7b", URL, "LOCAL_KEY")),
        (None, {}, {"model": "mistral:latest", "base_url": URL}, ("compatible", "mistral:latest", URL, None)),
        ("mistral:instruct", {}, SERVER, ("compatible", "mistral:instruct", URL, "LOCAL_KEY")),
        ("qwen:qwen-plus", {}, SERVER | {"model": "qwen:7b"}, ("qwen", "qwen-plus", None, "DASHSCOPE_API_KEY")),
        ("mistral:codestral-latest", SERVER, {}, ("mistral", "codestral-latest", None, "MISTRAL_API_KEY")),
        ("azure:other", {}, {"model": "azure:mine", "base_url": URL}, ("azure", "other", URL, "AZURE_OPENAI_API_KEY")),
        ("anthropic：claude", {}, SERVER, CLAUDE),
        (None, {"model": "anthropic: claude"}, {"model": "openai:gpt", "api_key_env": "WORK_KEY"}, CLAUDE),
    ],
)
def test_nearest_model_wins_and_a_key_goes_only_to_its_own_server(card, role, settings, chosen):
    assert choose(card, Profile("role", Path(), **role), Settings(**settings)) == ModelChoice(*chosen)


@pytest.mark.parametrize(
    ("model", "advice"), [("mistral:7b", "ollama:mistral:7b"), ("azure:mine", "your own endpoint")]
)
def test_a_model_with_no_known_server_goes_nowhere(model, advice):
    with pytest.raises(Invalid, match=advice):
        choose(model, Profile("role", Path()), Settings())


def test_every_usual_model_belongs_to_its_provider():
    for provider in providers.installed():
        if provider.usual_model:
            assert parse(f"{provider.name}:{provider.usual_model}").provider == provider.name


def test_no_model_points_to_setup():
    with pytest.raises(Invalid, match="kanban setup"):
        choose(None, Profile("role", Path()), Settings())


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("../up", {}),
        ("none", {}),
        ("role", {"model": "ollama:a", "command": "true"}),
        ("role", {"model": "bare"}),
        ("role", {"model": "bare", "base_url": "localhost"}),
        ("role", {"api_key_env": "sk-pasted-key"}),
        ("role", {"toolsets": "filez"}),
        ("role", {"max_workers": -1}),
    ],
)
def test_bad_profile_is_not_made(board, name, options):
    with pytest.raises(CrewboardError):
        board.profiles_create(name, **options)
    assert board.profiles_list() == []


def test_profile_is_edited_and_moved_aside(board):
    board.profiles_create("研究员", model="ollama:a", max_workers=2, soul="Be exact.")
    role = board.profiles_edit("研究员", max_workers=0, env="A，B")
    assert (role.model, role.max_workers, role.env, role.toolsets) == (
        "ollama:a",
        None,
        ["A", "B"],
        ["kanban", "files"],
    )
    assert Path(board.profiles_rm("研究员").moved_to, "SOUL.md").read_text() == "Be exact."
    assert board.profiles_list() == []


def test_profile_is_offered_only_on_its_boards(board):
    board.profiles_create("counter", command="true", boards="Demo")
    assert board.profiles_show("counter").works_on("demo")
    assert board.profiles_list() == []
    with pytest.raises(NotFound, match="only on the board demo"):
        board.create("count", assignee="counter")


def test_another_providers_key_never_goes_to_the_old_server(board):
    for name, value in SERVER.items():
        board.config_set(name, value)
    role = board.profiles_create("plain")
    board.profiles_create("own", model="local", base_url=OTHER)
    with pytest.raises(Invalid, match='kanban config set base_url ""'):
        board.config_set("model", "anthropic:claude")
    with pytest.raises(Invalid, match='kanban profiles edit own --base-url ""'):
        board.profiles_edit("own", model="anthropic:claude")
    assert board.profiles_edit("own", model="anthropic:claude", base_url="").base_url is None
    with pytest.raises(Invalid, match="base_url was set for local"):
        board.config_set("model", "")
    board.profiles_edit("own", api_key_env="WORK_KEY")
    with pytest.raises(Invalid, match="api_key_env was set for anthropic:claude"):
        board.profiles_edit("own", model="local", base_url=OTHER)
    board.config_set("KANBAN_MODEL", "anthropic:claude")
    assert choose(None, role, board.settings) == CLAUDE


def test_profile_with_a_server_of_its_own_follows_the_home_to_no_other_provider(board):
    board.config_set("model", "local")
    role = board.profiles_create("own", base_url=OTHER)
    with pytest.raises(Invalid, match="give that profile a --model"):
        board.config_set("model", "anthropic:claude")
    board.config_set("KANBAN_MODEL", "anthropic:claude")
    assert choose(None, role, board.settings) == CLAUDE
