import plistlib
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from crewboard.gateway import service_files
from crewboard.settings import secrets
from crewboard.settings.home import Home
from tests.support import needs

ODD = 'Bob\'s "看板" 100%h $HOME'


@pytest.fixture
def odd(tmp_path, monkeypatch):
    """A user whose home and Python are both in an awkward folder."""
    (folder := tmp_path / ODD).mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("KANBAN_HOME", str(folder / "board"))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setattr(sys, "executable", str(folder / "python"))
    return folder


@pytest.mark.skipif(sys.platform != "linux", reason="systemd is for Linux")
def test_systemd_reads_the_unit_as_it_was_meant(odd, tmp_path, monkeypatch):
    service_files.install(Home(), 3)
    (unit,) = odd.glob(".config/systemd/user/*.service")
    copy = shutil.copy(unit, tmp_path)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    verify = [needs.program("systemd-analyze", "systemd"), "--user", "verify", copy]
    checked = subprocess.run(verify, capture_output=True, text=True, check=True)
    assert unit.name not in checked.stderr
    monkeypatch.setenv("SYSTEMD_LOG_LEVEL", "debug")
    read = subprocess.run(verify, capture_output=True, text=True, check=True).stdout
    assert f"Environment: KANBAN_HOME={odd}/board\n" in read
    assert "KillMode: process" in read
    assert "Restart=on-failure" in unit.read_text()
    line = next(line for line in read.splitlines() if "Command Line: /bin/sh" in line)
    words = shlex.split(line.partition(": ")[2].replace("\\$", "$"))
    assert words[4:] == [sys.executable, "-P", "-m", "crewboard", "gateway", "run", "--max-workers", "3"]


def test_launchd_agent_restarts_only_a_gateway_that_failed(odd, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dotfiles/git")
    said = service_files.install(Home(), None)
    (file,) = odd.glob("Library/LaunchAgents/*.plist")
    agent = plistlib.loads(file.read_bytes())
    assert agent["ProgramArguments"][0] == str(odd / "python")
    assert agent["EnvironmentVariables"]["KANBAN_HOME"] == str(odd / "board")
    assert agent["EnvironmentVariables"]["GIT_CONFIG_GLOBAL"] == "/dotfiles/git"
    assert agent["KeepAlive"] == {"SuccessfulExit": False}
    assert agent["AbandonProcessGroup"]
    assert shlex.split(next(line for line in said.splitlines() if "launchctl" in line))[-1] == str(file)


def test_install_names_the_keys_it_leaves_out_and_can_be_undone(odd, kanban):
    said = kanban("gateway", "install", env={"DEEPSEEK_API_KEY": "sk-only-in-the-shell"})
    file = Path(said.splitlines()[0].removeprefix("Wrote "))
    assert "DEEPSEEK_API_KEY" in said
    assert "sk-only" not in said + file.read_text()
    assert ("enable-linger" if sys.platform == "linux" else "launchctl bootstrap") in said
    kanban("gateway", "uninstall")
    assert not file.exists()
    assert "No gateway is installed" in kanban.refused("gateway", "uninstall")


def test_the_shells_proxy_is_kept_for_the_service_once_and_not_in_its_file(odd, monkeypatch):
    monkeypatch.setenv("all_proxy", "socks5://ada:open-sesame@proxy.test:1")
    monkeypatch.setenv("no_proxy", ".corp")
    said = service_files.install(Home(), None)
    assert "Saved this shell's ALL_PROXY, NO_PROXY" in said
    assert "sesame" not in said + Path(said.splitlines()[0].removeprefix("Wrote ")).read_text()
    monkeypatch.setenv("https_proxy", "other.test:1")
    assert "Saved" not in service_files.install(Home(), None)
    assert secrets.stored(Home()) == {"ALL_PROXY": "socks5://ada:open-sesame@proxy.test:1", "NO_PROXY": ".corp"}
