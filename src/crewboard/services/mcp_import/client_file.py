"""Reading the files in which other clients list MCP servers, and putting their entries in our terms."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

from crewboard.domain.errors import Invalid, NotFound, phrase
from crewboard.domain.records import Json
from crewboard.settings.config_files import read_text

_STRING = r'("(?:\\.|[^"\\\n])*")'
_CLIENT_FOLDERS = (".vscode", ".cursor", ".gemini", ".roo")
_OUR_KEYS = {
    **{key: key for key in ("command", "args", "env", "cwd", "url", "headers", "type", "disabled", "tools")},
    "httpUrl": "url",
    "serverUrl": "url",
    "transport": "type",
    "transportType": "type",
    "includeTools": "tools",
    "excludeTools": "without_tools",
    "disabledTools": "without_tools",
}


class ClientFile:
    """The servers of one file. What cannot be carried over is added to `notes`."""

    def __init__(self, path: Path, notes: list[str]) -> None:
        self._notes = notes
        self._project = path.parents[1] if path.parent.name in _CLIENT_FOLDERS else path.parent
        document = _document(path)
        section = document["mcp"] if _has_servers(document.get("mcp")) else document  # as in VS Code's settings
        inputs = section.get("inputs")
        listed = inputs if isinstance(inputs, list) else []
        self._defaults = {one.get("id"): one.get("default") for one in listed if isinstance(one, dict)}
        self.entries = self._entries(section)
        if not self.entries:
            raise Invalid(f'{path} lists no servers. Write them as {{"mcpServers": {{"NAME": {{"command": "…"}}}}}}.')

    def _entries(self, section: Json) -> Json:
        if not _has_servers(section):  # a plugin's file has them at its top
            return section if any(map(_is_entry, section.values())) else {}
        key = "mcpServers" if isinstance(section.get("mcpServers"), dict) else "servers"
        if others := [name for name in section if name not in (key, "inputs", "$schema")]:
            self._notes.append(f"Only {key} was read, and not {', '.join(others)}.")
        return dict(section[key])

    def table(self, name: str, entry: Any) -> Json:
        """Return an entry as an `[mcp.NAME]` table."""
        if not isinstance(entry, dict):
            raise Invalid("It must be an object with a command or a url.")
        table: Json = {}
        unused = []
        for key, value in entry.items():
            if value in (None, "", [], {}) or (key, value) == ("tools", ["*"]):
                continue
            if key == "enabled":
                table["disabled"] = not value
            elif key in _OUR_KEYS and _OUR_KEYS[key] not in table:
                table[_OUR_KEYS[key]] = self._value(_OUR_KEYS[key], value)
            else:
                unused.append(key)
        if unused:
            self._notes.append(f"{name}: not carried over: {', '.join(unused)}.")
        if "command" in table:
            table |= self._program(name, table)
        return table

    def _value(self, key: str, value: Any) -> Any:
        if key == "disabled":
            return value
        if key in ("env", "headers"):
            if not isinstance(value, dict):
                raise Invalid(f'Its {key} must be an object, as in {{"NAME": "value"}}.')
            return {name: self._text(_braced(text)) for name, text in value.items() if text is not None}
        if key in ("args", "tools", "without_tools"):
            if not isinstance(value, list):
                raise Invalid(f'Its {key} must be a list, as in ["one", "two"].')
            return [self._text(item) for item in value]
        if not isinstance(value, str):
            raise Invalid(f"Its {key} must be text.")
        return self._text(value).strip()

    def _text(self, value: Any) -> str:
        """Return a value as text, with its variables written our way."""
        text = value if isinstance(value, str) else json.dumps(value)
        return re.sub(r"\$\{([^}]*)\}", self._variable, text)

    def _variable(self, match: re.Match[str]) -> str:
        name = match[1].removeprefix("env:")
        editors = {
            "workspaceFolder": str(self._project),
            "workspaceFolderBasename": self._project.name,
            "CLAUDE_PROJECT_DIR": str(self._project),
            "CLAUDE_PLUGIN_ROOT": str(self._project),
            "userHome": "${HOME}",
            "pathSeparator": "/",
            "/": "/",
        }
        if name in editors:
            return editors[name]
        if name.startswith("input:"):
            asked = name.removeprefix("input:")
            default = self._defaults.get(asked)
            name = variable_name("MCP", asked) + (f":-{default}" if default else "")
        if not re.fullmatch(r"\w+(:-.*)?", name):
            raise Invalid(f"Only its editor knows the value of {match[0]}. Write the value in its place.")
        return f"${{{name}}}"

    def _program(self, name: str, table: Json) -> Json:
        """Return the command, its arguments and its folder, such that it starts as it did in the other client."""
        words = [table["command"], *table.get("args", [])]
        if [word.lower() for word in words[:2]] == ["cmd", "/c"] and words[2:]:
            self._notes.append(f'{name}: "cmd /c" is for Windows, and was left out.')
            words = words[2:]
        if re.match(r"[\w.-]+ ", words[0]):  # a whole command line, as Cursor takes it
            try:
                words = shlex.split(words[0]) + words[1:]
            except ValueError:
                raise Invalid("Its command has a quote that is not closed.") from None
        program: Json = {"command": words[0], "args": words[1:]}
        cwd = table.get("cwd", "")
        if cwd and not cwd.startswith(("~", "$")):
            program["cwd"] = str(self._project / cwd)
        elif not cwd and any(map(self._is_in_project, words)):
            program["cwd"] = str(self._project)
            self._notes.append(f"{name}: it starts in {self._project}, as it names a relative path.")
        return program

    def _is_in_project(self, word: str) -> bool:
        path = word.rpartition("=")[2]
        is_relative = re.fullmatch(r"[\w.][\w./ -]{0,200}", path) and re.search(r"[./]", path)
        return bool(is_relative) and (path.startswith(".") or (self._project / path).exists())


def variable_name(*parts: str) -> str:
    return re.sub(r"[^A-Z0-9]+", "_", "_".join(parts).upper()).strip("_")


def _braced(value: Any) -> Any:
    """Return Gemini's $NAME as ${NAME}. Within a word, it is more likely a part of a password."""
    return re.sub(r"(?<!\S)\$([A-Z_][A-Z0-9_]*)(?![^\s/:])", r"${\1}", value) if isinstance(value, str) else value


def _has_servers(section: Any) -> bool:
    return isinstance(section, dict) and any(isinstance(section.get(key), dict) for key in ("mcpServers", "servers"))


def _is_entry(value: Any) -> bool:
    return isinstance(value, dict) and any(_OUR_KEYS.get(key) in ("command", "url") for key in value)


def _document(path: Path) -> Json:
    """Read JSON that may have comments and trailing commas."""
    if not path.exists():
        raise NotFound(phrase("There is no file {path}.", path=path))
    text = read_text(path)
    for extra in (r"//[^\n]*|/\*[\s\S]*?\*/", r",(?=\s*[}\]])"):  # blanked, so that an error's position holds
        text = re.sub(f"{_STRING}|{extra}", lambda match: match[1] or re.sub(".", " ", match[0]), text)
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except ValueError as error:
        raise Invalid(phrase("{path} is not valid JSON: {error}.", path=path, error=error)) from None
    return document if isinstance(document, dict) else {}


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    found: Json = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise ValueError(f'"{key}" is given twice, with different values')
    return found
