"""The known coding agents, as `presets.toml` describes them."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from crewboard.domain.errors import NotFound, suggestion


@dataclass(frozen=True)
class Preset:
    """How one agent is started and logged in. Its files are named from the user's home folder."""

    name: str
    title: str
    package: str  # on npm
    command: Sequence[str]
    variables: Mapping[str, str]
    settings: Sequence[str]  # the user's files of which a run gets a copy
    login: str  # the JSON file of its login
    tokens: Sequence[str]  # the fields there that change when the login is refreshed
    moved_by: Mapping[str, str]  # the variables with which a user moves a folder of those files
    log_in: str  # the command with which a user logs in
    keys: Sequence[str]  # the variables that do in place of a login
    other_logins: Sequence[str]  # words that show, in its settings, that it needs neither
    with_key: Mapping[str, str] = field(default_factory=dict)  # more variables, without which it ignores a key
    node: int | None = None  # the least version of Node.js, if it needs that
    mode: str | None = None  # the ACP session mode in which it does not ask
    forgets_cancelled: bool = False  # whether it drops a cancelled turn, with its prompt, from the session
    cost_starts_again: bool = False  # whether it counts a resumed session's cost from zero, unlike what ACP says
    model_flag: str | None = None
    model_variable: str | None = None
    model_key: str | None = None  # if set, that variable holds a JSON object with the model under this key

    def launch(self, model: str | None) -> tuple[list[str], dict[str, str]]:
        """Return its command line and its own variables. With no `model`, its settings choose one."""
        command = [*self.command]
        variables = {**self.variables}
        if model and self.model_flag:
            command.append(f"{self.model_flag}={model}")
        if model and self.model_variable:
            variables[self.model_variable] = model
            if self.model_key:
                settings = json.loads(self.variables.get(self.model_variable, "{}"))
                variables[self.model_variable] = json.dumps(settings | {self.model_key: model})
        return command, variables

    def users_file(self, name: str, variables: Mapping[str, str]) -> Path:
        """Return where the user keeps one of its files."""
        for variable, folder in self.moved_by.items():
            if variables.get(variable) and Path(name).is_relative_to(folder):
                return Path(variables[variable], Path(name).relative_to(folder))
        return Path.home() / name


@cache
def _file() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def known() -> dict[str, Preset]:
    return {name: Preset(name, **table) for name, table in _file().items() if name != "hooks"}


def hooks() -> list[str]:
    """Return the names that no agent may leave behind, as the person may use another program than the card does."""
    return list(_file()["hooks"])


def named(name: str) -> Preset:
    if name not in known():
        hint = suggestion(name, list(known()))
        raise NotFound(f'There is no agent "{name}".{hint} There are: {", ".join(known())}. Another one takes --acp.')
    return known()[name]
