"""The user's own git settings that decide how a file is saved: ignore files, attributes and filters."""

import os
import shlex
from pathlib import Path

from crewboard.workspaces.git.commands import SETTINGS_VARIABLES, Git

_STEPS = ("clean", "smudge", "process")
_SET_FOR_A_COPY = ("GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM")


class UserSettings:
    """The settings as git reads them in the user's repository, so includes and conditional includes count."""

    def __init__(self, source: Git) -> None:
        self._source = source
        self._values: dict[str, str] = {}
        self.allowed: list[str] = []  # patterns of paths that a card may commit against the user's rules
        self.filters: dict[str, dict[str, str]] = {}
        for entry in source.names("config", "--list", "-z"):
            key, _, value = entry.partition("\n")
            self._values[key] = value
            if key == "kanban.allow":
                self.allowed.append(value)
        for key, command in self._values.items():
            name, _, step = key.removeprefix("filter.").rpartition(".")
            if key.startswith("filter.") and step in _STEPS and command:
                self.filters.setdefault(name, {})[step] = command

    def is_on(self, key: str) -> bool:
        return key in self._values and self._source("config", "--type=bool", key) == "true"

    def identity(self, name: str) -> tuple[str, str]:
        """Return the user's name and address, with stand-ins for those that they have not set."""
        return self._values.get("user.name") or name, self._values.get("user.email") or "kanban@localhost"

    def exclusions(self) -> bytes:
        """Return the global ignore file followed by `info/exclude`, which overrides it."""
        files = (self._global_file("core.excludesfile", "ignore"), self._source.path("info/exclude"))
        return b"\n".join(file.read_bytes().removeprefix(b"\xef\xbb\xbf") for file in files if file.is_file())

    def variables(self, empty: Path) -> dict[str, str]:
        """Return the environment that gives another repository the user's attributes and filters.

        A filter runs for the user's repository, where its keys and large files are. It runs in the folder `empty`:
        in the workspace, a script or setting that it reads by a relative path would be the worker's.
        """
        settings = {
            "core.attributesFile": str(self._global_file("core.attributesfile", "attributes")),
            "core.excludesFile": os.devnull,
        }
        prelude = self._prelude(empty) if self.filters else ""
        for name, commands in self.filters.items():
            settings[f"filter.{name}.required"] = "true"  # or git would take a failed filter's input as it is
            for step, command in {"clean": "cat", "smudge": "cat", **commands}.items():
                settings[f"filter.{name}.{step}"] = f'eval "$KANBAN_FILTER_PRELUDE" || exit; {command}'
        variables = {"GIT_CONFIG_COUNT": str(len(settings)), "KANBAN_FILTER_PRELUDE": prelude}
        for number, (key, value) in enumerate(settings.items()):
            variables[f"GIT_CONFIG_KEY_{number}"] = key
            variables[f"GIT_CONFIG_VALUE_{number}"] = value
        return variables

    def cleans(self, name: str) -> bool:
        """Return whether the user has a program that prepares files under this filter for a commit."""
        return not self.filters.get(name, {}).keys().isdisjoint(("clean", "process"))

    def _prelude(self, empty: Path) -> str:
        exported = {name: os.environ[name] for name in SETTINGS_VARIABLES if name in os.environ}
        exported["GIT_DIR"] = self._source("rev-parse", "--absolute-git-dir")
        exported["GIT_WORK_TREE"] = str(empty)
        exports = shlex.join(f"{name}={value}" for name, value in exported.items())
        return f"cd {shlex.quote(str(empty))} && unset {' '.join(_SET_FOR_A_COPY)} && export {exports}"

    def _global_file(self, key: str, default: str) -> Path:
        folder = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
        return self._source.folder / os.path.expanduser(self._values.get(key, f"{folder}/git/{default}"))
