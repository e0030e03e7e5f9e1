"""Finding the secrets that are written out in a server's table, and putting variables in their place."""

import re
from collections.abc import Mapping
from itertools import pairwise

from crewboard.domain.records import Json
from crewboard.profiles.mcp_servers import VARIABLE
from crewboard.services.mcp_import.client_file import variable_name

_SECRET_WORD = (
    r"(?:key|token|secret|pass(?:word|wd|phrase)?|pwd|pat|pin|auth(?:orization)?|bearer|credentials?|cookie|sig)"
    r"(?![a-z])"
)
_SCHEME = r"(?:(?:bearer|basic|token) +)?+"
# Each has one group, which is the secret.
_WITHIN_TEXT = (
    r"://[^:/@\s]*:([^/\s]+)@",  # an address's password
    rf"""{_SECRET_WORD}["']?\s*[=:]\s*["']?{_SCHEME}([^\s"'&;]+)""",  # a query, a flag, a header or JSON
    r"(?<![\w-])(?=[\w-]*?(?:\d[a-z]+){3})([\w-]{20,})",  # a long word in which letters and digits keep mixing
)


class SecretMover:
    """Replaces one server's secrets with variables. `moved` then has the values to store."""

    def __init__(self, server: str, taken: Mapping[str, str]) -> None:
        self._server = server
        self._taken = taken
        self.moved: dict[str, str] = {}

    def cleared(self, table: Json) -> Json:
        table = dict(table)
        for key in ("env", "headers"):
            if key in table:
                table[key] = {name: self._cleared(name, text) for name, text in table[key].items()}
        if "url" in table:
            table["url"] = self._cleared("url", table["url"])
        if "args" in table:
            table["args"] = [self._cleared(_flag(before, arg), arg) for before, arg in pairwise(["", *table["args"]])]
        return table

    def _cleared(self, label: str, text: str) -> str:
        """Clear a value. `label` is the name of the variable, header or flag that it is given for."""
        is_secret = bool(re.search(_SECRET_WORD, label, re.IGNORECASE))
        text = re.sub(VARIABLE, lambda match: self._without_secret_default(match, is_secret), text)
        patterns = [rf"\A{_SCHEME}([\s\S]+)"] if is_secret else []
        if not text.startswith(("/", "~/", "./")) or is_secret:
            patterns += _WITHIN_TEXT
        for pattern in patterns:
            either = f"{pattern}|{VARIABLE}"
            text = re.sub(either, lambda match: self._replaced(label, match), text, flags=re.IGNORECASE)
        return text

    def _without_secret_default(self, match: re.Match[str], is_secret: bool) -> str:
        name, default = match.groups()
        if not default:
            return match[0]
        if not (is_secret or any(re.search(pattern, default, re.IGNORECASE) for pattern in _WITHIN_TEXT)):
            return match[0]
        if self._taken.get(name, default) == default:
            self.moved[name] = default
        return f"${{{name}}}"

    def _replaced(self, label: str, match: re.Match[str]) -> str:
        secret = match[1]
        if not secret or "${" in secret:
            return match[0]
        before = match.string[match.start() : match.start(1)]
        after = match.string[match.end(1) : match.end()]
        return f"{before}${{{self._variable_for(label, secret)}}}{after}"

    def _variable_for(self, label: str, secret: str) -> str:
        """Return a variable that is free, or that holds this secret already."""
        first = variable_name("MCP", self._server, label)
        known = {**self._taken, **self.moved}
        name = first
        number = 1
        while known.get(name, secret) != secret:
            number += 1
            name = f"{first}_{number}"
        self.moved[name] = secret
        return name


def _flag(before: str, argument: str) -> str:
    """Return the flag whose value this argument is, or else a label that says nothing."""
    return before if re.fullmatch(r"--?[\w-]+", before) and not argument.startswith("--") else "arg"
