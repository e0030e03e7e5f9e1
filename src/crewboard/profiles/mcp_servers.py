"""The MCP servers that a profile names, each in an `[mcp.NAME]` table."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from crewboard.domain.errors import Invalid
from crewboard.settings.config_files import checked, setting

_VARIABLE = r"\$\{(\w+)\}"


@dataclass
class Server:
    name: str
    command: str = setting("", "The program to start. Trusted, and not sandboxed.")
    args: list[str] = setting([], "Its arguments.")
    env: dict[str, str] = setting({}, "Variables to give it.")
    url: str = setting("", "The address of a server that speaks Streamable HTTP, in place of a command.")
    headers: dict[str, str] = setting({}, "Headers to send there.")
    tools: list[str] = setting([], "The only tools to offer; all when none is named.")
    start_seconds: float = setting(60, "How long it may take to start.", least=0.1)
    call_seconds: float = setting(300, "How long one call may take.", least=0.1)

    @property
    def variables(self) -> list[str]:
        """The variables that it names as ${NAME}."""
        return re.findall(_VARIABLE, " ".join([self.url, *self.args, *self.env.values(), *self.headers.values()]))

    def filled(self, value_of: Callable[[str], str]) -> "Server":
        def fill(text: str) -> str:
            return re.sub(_VARIABLE, lambda match: value_of(match[1]), text)

        env = {key: fill(text) for key, text in self.env.items()}
        headers = {key: fill(text) for key, text in self.headers.items()}
        return replace(self, url=fill(self.url), args=[*map(fill, self.args)], env=env, headers=headers)


def parse(name: str, table: Any) -> Server:
    try:
        if not re.fullmatch(r"[A-Za-z][\w-]{0,29}", name, re.ASCII):
            raise Invalid('The name starts its tools\' names, so use up to 30 ASCII letters, digits, "-" and "_".')
        if not isinstance(table, Mapping):
            raise Invalid("Write each server as a table, such as [mcp.docs], with a command or a url.")
        if any(isinstance(value, str) for key, value in table.items() if key.lower() in ("args", "env", "headers")):
            raise Invalid('Write args as a list, ["-v"], and env and headers as tables, { NAME = "value" }.')
        server = Server(name, **dict(checked(Server, key, value) for key, value in table.items()))
        if not all(isinstance(value, str) for value in (*server.env.values(), *server.headers.values())):
            raise Invalid("Put quotes around each value in env and headers.")
        local = server.command or server.args or server.env
        remote = server.url or server.headers
        if (local and remote) or not (server.command or server.url):
            raise Invalid("Give either a command (with args and env) or a url (with headers).")
    except Invalid as error:
        raise Invalid(f"[mcp.{name}] in profile.toml: {error}") from None
    return server
