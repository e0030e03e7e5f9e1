"""The MCP servers that a profile names, each in an `[mcp.NAME]` table."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from crewboard.domain.errors import Invalid
from crewboard.domain.lazy_dataclasses import dataclass
from crewboard.settings.config_files import checked, setting

VARIABLE = r"\$\{(\w+)(?::-([^}]*))?\}"  # ${NAME} or ${NAME:-default}
_TYPES = {"": "", "stdio": "stdio", "sse": "sse", "http": "http", "streamablehttp": "http"}


@dataclass
class Server:
    name: str
    command: str = setting("", "The program to start. Trusted, and not sandboxed.")
    args: list[str] = setting([], "Its arguments.")
    env: dict[str, str] = setting({}, "Variables to give it.")
    cwd: str = setting("", "The folder to start it in. Otherwise the profile's.")
    url: str = setting("", "The address of a remote server, in place of a command.")
    type: str = setting("", "`stdio`, `http` or `sse`. Unless it is `sse`, an address is tried as `http` first.")
    headers: dict[str, str] = setting({}, "Headers to send there.")
    tools: list[str] = setting([], "The only tools to offer; all when none is named.")
    without_tools: list[str] = setting([], "Tools not to offer.")
    disabled: bool = setting(False, "Keep the table, but do not use the server.")
    start_seconds: float = setting(60, "How long it may take to start.", least=0.1)
    call_seconds: float = setting(300, "How long one call may take.", least=0.1)

    @property
    def variables(self) -> list[str]:
        """The variables that it names."""
        return [match[1] for match in self._mentions()]

    @property
    def required_variables(self) -> list[str]:
        """The variables that it names without a default."""
        return list(dict.fromkeys(match[1] for match in self._mentions() if match[2] is None))

    def _mentions(self) -> list[re.Match[str]]:
        texts = [self.command, self.cwd, self.url, *self.args, *self.env.values(), *self.headers.values()]
        return [match for text in texts for match in re.finditer(VARIABLE, text)]

    def filled(self, value_of: Callable[[str, str | None], str]) -> "Server":
        """Return it with each variable replaced by `value_of` its name and default."""

        def fill(text: str) -> str:
            return re.sub(VARIABLE, lambda match: value_of(match[1], match[2]), text)

        return replace(
            self,
            command=fill(self.command),
            args=[*map(fill, self.args)],
            env={key: fill(text) for key, text in self.env.items()},
            cwd=fill(self.cwd),
            url=fill(self.url),
            headers={key: fill(text) for key, text in self.headers.items()},
        )


def _checked_type(server: Server) -> str:
    kind = _TYPES.get(re.sub(r"[-_ ]", "", server.type.lower()))
    if kind is None:
        raise Invalid(f'The type "{server.type}" is not supported. The types are stdio, http and sse.')
    if kind and (kind == "stdio") != bool(server.command):
        raise Invalid(f'A server of the type "{kind}" needs {"a url" if server.command else "a command"}.')
    return kind


def parse(name: str, table: Any) -> Server:
    """Return the server of a table in profile.toml."""
    try:
        return from_table(name, table)
    except Invalid as error:
        raise Invalid(f"[mcp.{name}] in profile.toml: {error}") from None


def from_table(name: str, table: Any) -> Server:
    if not re.fullmatch(r"[A-Za-z][\w-]{0,29}", name, re.ASCII):
        raise Invalid('The name starts its tools\' names, so use up to 30 ASCII letters, digits, "-" and "_".')
    if not isinstance(table, Mapping):
        raise Invalid("Write each server as a table, such as [mcp.docs], with a command or a url.")
    if any(isinstance(value, str) for key, value in table.items() if key.lower() in ("args", "env", "headers")):
        raise Invalid('Write args as a list, ["-v"], and env and headers as tables, { NAME = "value" }.')
    server = Server(name, **dict(checked(Server, key, value) for key, value in table.items()))
    if not all(isinstance(value, str) for value in (*server.env.values(), *server.headers.values())):
        raise Invalid("Put quotes around each value in env and headers.")
    local = server.command or server.args or server.env or server.cwd
    remote = server.url or server.headers
    if (local and remote) or not (server.command or server.url):
        raise Invalid("Give either a command (with args and env) or a url (with headers).")
    server.type = _checked_type(server)
    return server
