"""Other packages add to Crewboard by entry point."""

import json
import os
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from crewboard.settings import extensions
from tests.support.cli import until
from tests.support.installed import OFFLINE, run
from tests.support.model import ScriptedModel, call, steps

KEY = "acme-key-0123456789"
BROKEN = """
[crewboard.toolsets]
exits = faulty_exit:TOOLSET
wrong = faulty:NUMBER
files = faulty:NUMBER

[crewboard.providers]
gone = no_such_module:PROVIDER
clientless = faulty:CLIENTLESS
"""


@pytest.fixture(scope="module")
def acme_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    source = Path(__file__).parent / "support/extension"
    run(sys.executable, "-m", "pip", "install", *OFFLINE, "--target", folder, source, cwd=folder)
    return folder


def add_to_path(monkeypatch, folder):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")])))


@pytest.fixture
def acme(acme_folder, monkeypatch):
    """Commands and workers see the installed package."""
    add_to_path(monkeypatch, acme_folder)


@pytest.fixture
def faulty(tmp_path, monkeypatch):
    """Commands and workers see a package in which nothing works."""
    folder = tmp_path / "packages"
    (folder / "faulty-1.0.dist-info").mkdir(parents=True)
    (folder / "faulty-1.0.dist-info/entry_points.txt").write_text(BROKEN)
    (folder / "faulty_exit.py").write_text("raise SystemExit('no licence')")
    (folder / "faulty.py").write_text(
        "from crewboard.settings.providers import Provider\n"
        "NUMBER = 1\n"
        "CLIENTLESS = Provider('clientless', None, 'http://clientless.invalid', 'one', client='faulty:missing')\n"
    )
    add_to_path(monkeypatch, folder)


def test_an_installed_package_adds_a_toolset_and_a_provider(acme, kanban, monkeypatch):
    def script(request):
        if request.turns == 0:
            return call("stock_level", item="tea") + call("read_file", path="tool-files/stock.csv")
        return call("kanban_complete", summary=" | ".join([*request.results, KEY]))

    assert "ACME_PASS" in kanban.refused("run", "a goal")
    monkeypatch.setenv("ACME_PASS", KEY)
    with ScriptedModel(script) as model:
        kanban("profiles", "create", "clerk", "--model=acme:one", "--base-url", model.url, "--toolsets=stock,files")
        card = kanban.json("create", "Count the tea", "--assignee", "clerk")["id"]
        kanban("dispatch")
    result = kanban.json("show", card)["task"]["result"]
    assert result == "7 of tea\n[Saved 6 bytes as tool-files/stock.csv] | tea,7\n | [secret]"
    assert model.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert model.requests[0].body["model"] == "one"


def test_an_installed_package_adds_a_chat_platform(acme, kanban, monkeypatch, tmp_path):
    def sent(text):
        return any(text in path.read_text() for path in tmp_path.glob("*.out"))

    monkeypatch.setenv("PIGEON_PASS", KEY)
    assert "PIGEON_LOFT is not set" in kanban.run("doctor").stdout
    kanban("config", "set", "PIGEON_LOFT", tmp_path)
    assert "config set PIGEON_ALLOWED_USERS" in kanban.run("doctor").stdout
    kanban("config", "set", "PIGEON_ALLOWED_USERS", "ada")
    assert kanban.json("create", f"{KEY} in {tmp_path}")["title"] == f"[secret] in {tmp_path}"
    kanban("notify-subscribe", "--platform", "Pigeon", "--chat-id", "office")

    (tmp_path / "1.in").write_text(json.dumps(["eve", "/kanban create intruder"]))
    (tmp_path / "2.in").write_text(json.dumps(["ada", "/kanban create letter"]))
    kanban.gateway()
    until(lambda: sent("eve: Your id is eve") and sent("ada: Created"))
    _, letter = kanban.json("list", "--sort", "created")
    assert (letter["title"], letter["created_by"]) == ("letter", "ada (pigeon)")
    kanban("complete", letter["id"])
    until(lambda: sent("office: ✓ Done"))


def test_a_broken_entry_point_is_named_and_stops_nothing_else(faulty, kanban, model):
    model.script = steps(call("list_files"), call("kanban_complete", summary="ok"))
    kanban("config", "set", "max_failures", "1")
    options = {
        "sound": [],
        "exits": ["--toolsets=exits"],
        "wrong": ["--toolsets=wrong"],
        "clientless": ["--model=clientless:one"],
    }
    cards = {}
    for name, flags in options.items():
        kanban("profiles", "create", name, *flags)
        cards[name] = kanban.json("create", name, "--assignee", name)["id"]
    kanban("dispatch")

    shown = {name: kanban.json("show", card) for name, card in cards.items()}
    errors = {name: details["runs"][0]["error"] for name, details in shown.items()}
    assert shown["sound"]["task"]["result"] == "ok"
    assert 'toolset "exits" of the package faulty cannot be loaded: SystemExit: no licence' in errors["exits"]
    assert "faulty:NUMBER is not a crewboard.agent.tools.Toolset" in errors["wrong"]
    assert "cannot build its client with faulty:missing" in errors["clientless"]
    assert "No module named 'no_such_module'" in kanban.refused("profiles", "create", "lost", "--model=gone:one")
    report = kanban.run("doctor").stdout
    assert all(f'"{name}" of the package faulty' in report for name in ("exits", "wrong", "files", "gone"))


@pytest.mark.parametrize("group", ["crewboard.toolsets", "crewboard.providers", "crewboard.platforms"])
def test_the_names_are_those_that_importlib_finds(group):
    assert extensions.names(group) == sorted(entry_points(group=group).names) != []


def test_reading_the_providers_imports_no_sdk():
    program = (
        "import sys; from crewboard.settings import providers; assert providers.installed();"
        "print({'openai', 'anthropic', 'pydantic_ai', 'importlib.metadata'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
