"""The user's own git settings that decide how a file is checked out and saved."""

import os
import shlex
from pathlib import Path

from crewboard.workspaces.git.commands import SETTINGS_VARIABLES, Git

_STEPS = ("clean", "smudge", "process")
_CARRIED = ("core.autocrlf", "core.eol", "core.sparsecheckout", "core.sparsecheckoutcone")
# A copy asks the user's partial clone for a missing object, and that asks its own remote, with the user's credentials.
_FETCH_ON_DEMAND = "GIT_NO_LAZY_FETCH=0 git -c uploadpack.allowFilter=true upload-pack"
_SET_FOR_A_COPY = ("GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM")


class UserSettings:
    """The settings as git reads them in the user's repository, so includes and conditional includes count."""

    def __init__(self, source: Git) -> None:
        self._source = source
        self._values: dict[str, str] = {}
        self.allowed: list[str] = []  # patterns of paths that a card may commit against the user's rules
        self.filters: dict[str, dict[str, str]] = {}
        words = source.names("config", "--list", "--show-scope", "-z")
        for scope, entry in zip(words[::2], words[1::2], strict=True):
            key, has_value, value = entry.partition("\n")
            if scope != "command":
                self._values[key] = value if has_value else "true"
            if key == "kanban.allow":
                self.allowed.append(value)
        for key, command in self._values.items():
            name, _, step = key.removeprefix("filter.").rpartition(".")
            if key.startswith("filter.") and step in _STEPS and command:
                self.filters.setdefault(name, {})[step] = command

    def is_on(self, key: str) -> bool:
        return self._values.get(key, "").lower() not in ("", "0", "false", "no", "off")

    def file(self, key: str) -> Path | None:
        return self._source.folder / os.path.expanduser(self._values[key]) if self._values.get(key) else None

    @property
    def is_sparse(self) -> bool:
        return self.is_on("core.sparsecheckout")

    @property
    def is_partial(self) -> bool:
        """Whether the repository fetches some objects only when they are needed."""
        promisors = (key for key in self._values if key.startswith("remote.") and key.endswith(".promisor"))
        return "extensions.partialclone" in self._values or any(map(self.is_on, promisors))

    def carried(self, stand_in: str) -> dict[str, str]:
        """Return the settings that a worker's git gets too. None names a program, a key or a remote's address."""
        name, email = self.identity(stand_in)
        settings = {key: self._values[key] for key in _CARRIED if key in self._values}
        if self.is_partial:
            settings["remote.partial.promisor"] = "true"  # or git would take a missing object for damage
        return {**settings, "user.name": name, "user.email": email}

    def identity(self, name: str) -> tuple[str, str]:
        """Return the user's name and address, with stand-ins for those that they have not set."""
        return self._values.get("user.name") or name, self._values.get("user.email") or "kanban@localhost"

    @property
    def attribute_files(self) -> list[Path]:
        """The files of attributes that are not among the repository's own."""
        return [self._global_file("core.attributesfile", "attributes"), self._source.common / "info/attributes"]

    def exclusions(self) -> bytes:
        """Return the global ignore file followed by `info/exclude`, which overrides it."""
        files = (self._global_file("core.excludesfile", "ignore"), self._source.common / "info/exclude")
        return b"\n".join(file.read_bytes().removeprefix(b"\xef\xbb\xbf") for file in files if file.is_file())

    def variables(self, empty: Path) -> dict[str, str]:
        """Return the environment that gives another repository the user's attributes and filters.

        A filter runs for the user's repository, where its keys and large files are. It runs in the folder `empty`:
        in the workspace, a script or setting that it reads by a relative path would be the worker's.
        """
        settings = {
            "core.attributesFile": str(self._global_file("core.attributesfile", "attributes")),
            "core.excludesFile": os.devnull,
            "checkout.workers": "0",  # one for each processor
        }
        if self.is_partial:
            settings["remote.partial.url"] = str(self._source.git_folder)
            settings["remote.partial.uploadpack"] = f'eval "$KANBAN_FILTER_PRELUDE" || exit; {_FETCH_ON_DEMAND}'
        prelude = self._prelude(empty)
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
        exported["GIT_DIR"] = str(self._source.git_folder)
        exported["GIT_WORK_TREE"] = str(empty)
        exports = shlex.join(f"{name}={value}" for name, value in exported.items())
        return f"cd {shlex.quote(str(empty))} && unset {' '.join(_SET_FOR_A_COPY)} && export {exports}"

    def _global_file(self, key: str, default: str) -> Path:
        folder = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
        return self._source.folder / os.path.expanduser(self._values.get(key, f"{folder}/git/{default}"))
