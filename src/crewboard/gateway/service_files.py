"""The files that have systemd or launchd keep a gateway running."""

import os
import plistlib
import shlex
import sys
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from crewboard.domain.errors import Invalid, NotFound
from crewboard.gateway import daemon
from crewboard.settings import proxy_variables, secrets
from crewboard.settings.config_files import write_text
from crewboard.settings.home import Home
from crewboard.workspaces.git.commands import SETTINGS_VARIABLES


class Unit(NamedTuple):
    path: Path
    text: str
    enable: list[str]
    disable: list[str]


def install(home: Home, max_workers: int | None) -> str:
    unit = _unit(home, max_workers)
    home.make()
    unit.path.parent.mkdir(parents=True, exist_ok=True)
    write_text(unit.path, unit.text)
    lines = [f"Wrote {unit.path}", "To start it, now and from now on:"]
    lines += [f"  {command}" for command in ("kanban gateway stop", *unit.enable)]
    lines += proxy_variables.keep(home).splitlines()
    in_shell = {name for name in os.environ if name.startswith(("KANBAN_", "AWS_")) or name.endswith("_API_KEY")}
    unseen = sorted(in_shell - {"KANBAN_HOME", "KANBAN_BOARD", *secrets.stored(home)})
    if unseen:
        lines.append(f"It will not see this shell's {', '.join(unseen)}. Put those that it needs in {home.env}")
    return "\n".join(lines)


def uninstall(home: Home) -> str:
    unit = _unit(home, None)
    if not unit.path.exists():
        raise NotFound(f"No gateway is installed for {home.path}: there is no {unit.path}")
    (unit.path.parent / "default.target.wants" / unit.path.name).unlink(missing_ok=True)  # from `systemctl enable`
    unit.path.unlink()
    return "\n".join([f"Removed {unit.path}", "If it is running, stop it:", *(f"  {one}" for one in unit.disable)])


def _unit(home: Home, max_workers: int | None) -> Unit:
    usual = home.path == Home("~/.kanban").path
    name = "crewboard" if usual else f"crewboard-{sha256(bytes(home.path)).hexdigest()[:8]}"
    command = daemon.command(max_workers)
    variables = {"KANBAN_HOME": str(home.path), "PATH": os.environ.get("PATH", os.defpath)}
    variables |= {name: os.environ[name] for name in SETTINGS_VARIABLES if name in os.environ}
    for text in (*command, *variables.values()):
        if any(character < " " or "\ud800" <= character <= "\udfff" for character in text):
            raise Invalid(f"A service file cannot hold the path {text!r}. Use one with printable characters only.")
    if sys.platform == "darwin":
        return _launchd(name, command, variables, home)
    return _systemd(name, command, variables)


def _systemd(name: str, command: list[str], variables: dict[str, str]) -> Unit:
    def quoted(*words: str) -> str:
        escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%"})
        return " ".join(f'"{word.translate(escapes)}"' for word in words)

    template = Path(__file__).with_name("gateway.service").read_text(encoding="utf-8")
    text = template.format(command=quoted(*command), variables=quoted(*map("=".join, variables.items())))
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user"
    reload = "systemctl --user daemon-reload"
    linger = "loginctl enable-linger  # so that it runs while you are away"
    enable = [reload, f"systemctl --user enable --now {name}", linger]
    return Unit(folder / f"{name}.service", text, enable, [f"systemctl --user stop {name}", reload])


def _launchd(name: str, command: list[str], variables: dict[str, str], home: Home) -> Unit:
    agent = {
        "Label": name,
        "ProgramArguments": command,
        "EnvironmentVariables": variables,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "AbandonProcessGroup": True,  # workers outlive a killed gateway
        "ExitTimeOut": 90,
        "StandardErrorPath": str(home.gateway_log),
    }
    path = Path.home() / f"Library/LaunchAgents/{name}.plist"
    domain = f"gui/{os.getuid()}"
    enable = shlex.join(["launchctl", "bootstrap", domain, str(path)])
    return Unit(path, plistlib.dumps(agent).decode(), [enable], [f"launchctl bootout {domain}/{name}"])
