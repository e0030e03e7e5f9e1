"""Crewboard as `uv tool` and pipx install it. These download packages, so only `make installers` runs them."""

import os
import sys
from contextlib import closing

import pytest

from tests.support.cli import Kanban
from tests.support.installed import run, wheel
from tests.support.model import ScriptedModel, call, steps
from tests.test_install import assert_runs_the_demo, assert_serves_the_first_run_in_chinese, git_url
from tools.install import UV, uv_environment

PYTHON = os.environ.get("INSTALL_FOR", sys.executable)  # a name, or a full path
ENVIRONMENT = uv_environment()  # read before each test's home hides the proxies


def uv_tool(source, folder, environment):
    places = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    run(UV, "tool", "install", "--python", PYTHON, source, cwd=folder, env=environment | places)


def pipx(source, folder, environment):
    places = {"PIPX_HOME": str(folder / "tools"), "PIPX_BIN_DIR": str(folder / "bin"), "PIPX_MAN_DIR": str(folder)}
    command = ("pipx", "install", "--backend", "pip", "--python", PYTHON, source)
    run(UV, "tool", "run", "--python", sys.executable, *command, cwd=folder, env=environment | places)


def assert_runs_an_agent_card(program):
    script = steps(
        call("write_file", path="haiku.txt", content="An old pond\n"),
        call("kanban_complete", summary="Wrote it", artifacts=["haiku.txt"]),
    )
    with closing(Kanban(program)) as kanban, ScriptedModel(script) as model:
        kanban("profiles", "create", "writer", "--model", "scripted", "--base-url", model.url)
        card = kanban.json("create", "Write a haiku", "--assignee", "writer")
        kanban("dispatch")
        assert [one["outcome"] for one in kanban.json("runs", card["id"])] == ["completed"]
        assert [one["name"] for one in kanban.json("attachments", card["id"])] == ["haiku.txt"]


@pytest.mark.parametrize("source", [wheel, git_url])
@pytest.mark.parametrize("install", [uv_tool, pipx])
def test_it_runs_the_demo_the_dashboard_and_an_agent_outside_the_checkout(install, source, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    install(source(tmp_path / "source"), tmp_path, ENVIRONMENT)
    program = tmp_path / "bin/kanban"

    assert_runs_the_demo(program, tmp_path)
    assert_serves_the_first_run_in_chinese(program)
    assert_runs_an_agent_card(program)
