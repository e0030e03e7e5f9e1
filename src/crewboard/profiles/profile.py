"""A profile's folder: `profile.toml`, `SOUL.md` and `skills/`."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crewboard.domain.errors import Invalid, NotFound, suggestion
from crewboard.domain.lazy_dataclasses import dataclass
from crewboard.domain.text import phrase, slug
from crewboard.settings import extensions
from crewboard.settings.config_files import read_text, read_toml, setting
from crewboard.settings.home import Home

if TYPE_CHECKING:
    from crewboard.profiles.mcp_servers import Server
    from crewboard.profiles.presets import Preset

SETTINGS_FILE = "profile.toml"
SOUL_FILE = "SOUL.md"
TOOLSET_GROUP = "crewboard.toolsets"
_IMPLIED_TOOLSETS = ("skills", "mcp")  # a profile gets these by having skills or servers, not by naming them
ACP_KINDS = ("read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode", "other", "*")
DEFAULT_TOOLSETS = ("kanban", "files")
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_AGENTS_FIELDS = ("model", "messages", "input", "system", "instructions", "tools", "stream", "stream_options")


@dataclass(eq=False)
class Profile:
    """A profile: what its `profile.toml` may hold."""

    name: str
    path: Path
    description: str = setting("", "What the role is for. Agents that assign cards read it.")
    model: str | None = setting(None, "Its model, as provider:name, or a bare name with base_url.")
    base_url: str | None = setting(None, "An OpenAI-compatible chat-completions server.")
    api_key_env: str | None = setting(None, "The variable that holds the key, if not the provider's usual.")
    fallback_model: str | None = setting(None, "The model to use while its own is down or its key is rejected.")
    reasoning_effort: str | None = setting(None, f"How hard its model thinks: {', '.join(EFFORTS)}.")
    context_tokens: int | None = setting(None, "Its model's context window, where that is not known.", least=2000)
    vision: bool = setting(True, "Send images to its model, unless that is known not to see or refuses them.")
    input_usd: float | None = setting(None, "The price of a million tokens in, where that is not known.", least=0)
    cached_usd: float | None = setting(None, "The price of a million cached tokens; else input_usd / 4.", least=0)
    output_usd: float | None = setting(None, "The price of a million tokens out, where that is not known.", least=0)
    toolsets: list[str] = setting([], "Its toolsets; kanban and files when none is named.")
    allow_hosts: list[str] = setting([], "Private hosts that its web tools may reach: host, host:port or a network.")
    report_brand: str | None = setting(None, "The name that its PDF reports carry.")
    report_color: str | None = setting(None, "The colour of its PDF reports, as #rrggbb.")
    report_logo: str | None = setting(None, "The logo of its PDF reports: an image file, from the profile's folder.")
    terminal_network: bool = setting(False, "Let its terminal use the network, local addresses included.")
    terminal_hosts: list[str] = setting([], "The only hosts that its commands reach: host, *.domain or host:port.")
    terminal_paths: list[str] = setting([], "More files and folders that its terminal may read.")
    terminal_unconfined: bool = setting(False, "Run its terminal with no sandbox, able to do all that you can.")
    review_terminal: bool = setting(False, "Give it a terminal when it reviews a git branch, in a throwaway copy.")
    max_workers: int | None = setting(None, "Its workers at once, across boards.", least=1)
    command: str | None = setting(None, "A shell command to run in place of a model. Trusted, and not sandboxed.")
    agent: str | None = setting(None, "A coding agent to run in the sandbox: claude, codex, gemini, opencode or qwen.")
    acp: str | None = setting(None, "A command that starts an ACP agent in place of a model. Trusted, not sandboxed.")
    acp_allow: list[str] = setting([], 'What its ACP agent may do unasked: read, edit, execute and so on; "*" for all.')
    env: list[str] = setting([], "Variables to pass to its workers, beyond the usual few.")
    may_assign: list[str] = setting([], 'Command and ACP profiles that its cards may go to; "*" for all.')
    boards: list[str] = setting([], "The only boards that it works on; all when none is named.")
    mcp: dict[str, Any] = setting({}, "MCP servers whose tools it gets, each in an `[mcp.NAME]` table.")
    request: dict[str, Any] = setting({}, "More fields for each request to its model, in a `[request]` table.")

    def __post_init__(self) -> None:
        self._check_request()
        _ = self.servers  # a faulty table is refused with the rest of the file
        self.agent = self.agent and self.agent.strip().lower()
        _ = self.preset
        self.boards = [*map(str.lower, self.boards)]
        self.may_assign = [*map(str.lower, self.may_assign)]
        self.toolsets = list(dict.fromkeys(["kanban", *map(str.lower, self.toolsets or DEFAULT_TOOLSETS)]))
        self.acp_allow = ["*"] if self.agent else [*map(str.lower, self.acp_allow)]  # the sandbox holds a preset
        for kind in self.acp_allow:
            if kind not in ACP_KINDS:
                raise NotFound(f'acp_allow has no kind "{kind}". There are: {", ".join(ACP_KINDS)}.')
        if self.terminal_hosts:
            from crewboard.domain import host_lists  # `kanban create` seldom needs it

            self.terminal_hosts = host_lists.checked(self.terminal_hosts)
        known = toolset_names()
        for toolset in self.toolsets:
            if toolset not in known:
                hint = suggestion(toolset, known)
                raise NotFound(f'There is no toolset "{toolset}".{hint} There are: {", ".join(known)}.')

    def _check_request(self) -> None:
        if self.reasoning_effort:
            self.reasoning_effort = self.reasoning_effort.strip().lower()
            if self.reasoning_effort not in EFFORTS:
                raise Invalid(
                    f'There is no reasoning effort "{self.reasoning_effort}". There are: {", ".join(EFFORTS)}.'
                )
        for name, value in self.request.items():
            if name in _AGENTS_FIELDS:
                raise Invalid(f'The [request] table cannot set "{name}", which the agent fills in.')
            try:
                json.dumps(value, allow_nan=False)
            except (TypeError, ValueError):
                raise Invalid(f'"{name}" in the [request] table cannot be sent as JSON. Put it in quotes.') from None

    @property
    def is_agent(self) -> bool:
        """Whether the built-in agent does its work. Any other profile runs a program of the user's."""
        return self.body == "agent"

    @property
    def runs_code(self) -> bool:
        """Whether it can run a program, and so test what it writes."""
        return not self.is_agent or "terminal" in self.toolsets

    @property
    def body(self) -> str:
        """The module of `workers.bodies` that does its work."""
        if self.acp or self.agent:
            return "acp"
        return "command" if self.command else "agent"

    @property
    def preset(self) -> "Preset | None":
        """The known coding agent that does its work, if one does."""
        if not self.agent:
            return None
        from crewboard.profiles import presets  # `kanban create` seldom needs it

        return presets.named(self.agent)

    @property
    def readable_paths(self) -> list[Path]:
        """What it adds to a sandbox: its skills and its `terminal_paths`."""
        return [(self.path / Path(path).expanduser()).resolve() for path in ("skills", *self.terminal_paths)]

    @property
    def loaded_toolsets(self) -> list[str]:
        """The toolsets that it names, and those that its other settings call for."""
        from crewboard.profiles import skills  # `kanban create` seldom needs it

        called_for = {"skills": skills.exist(self.path), "mcp": self.mcp}
        return [*self.toolsets, *(name for name, needed in called_for.items() if needed)]

    @property
    def servers(self) -> list["Server"]:
        if not self.mcp:
            return []
        from crewboard.profiles.mcp_servers import parse  # `kanban create` seldom needs it

        servers = [parse(name, table) for name, table in self.mcp.items()]
        return [server for server in servers if not server.disabled]

    def soul(self) -> str:
        return read_text(self.path / SOUL_FILE, may_guess=True).strip()

    def works_on(self, board: str) -> bool:
        return not self.boards or board in self.boards


def toolset_names() -> list[str]:
    """Return the installed toolsets that a profile may name. None of them is imported."""
    return [name for name in extensions.names(TOOLSET_GROUP) if name not in _IMPLIED_TOOLSETS]


def names(home: Home) -> list[str]:
    if not home.profiles.is_dir():
        return []
    return sorted(entry.name for entry in os.scandir(home.profiles) if entry.is_dir() and entry.name[0] != ".")


def folder(home: Home, name: str) -> Path:
    path = home.profiles / slug(name, "profile")
    if not path.is_dir():
        hint = suggestion(name, names(home))
        raise NotFound(
            phrase(
                'There is no profile "{name}".{hint} To make it: kanban profiles create {name}',
                name=path.name,
                hint=hint,
            )
        )
    return path


def load(home: Home, name: str, board: str | None = None) -> Profile:
    """Read the profile from its folder. With `board`, one that does not work there counts as missing."""
    path = folder(home, name)
    profile = Profile(path.name, path, **read_toml(path / SETTINGS_FILE, Profile))
    if board and not profile.works_on(board):
        raise NotFound(
            phrase(
                'The profile "{name}" works only on the board {names}.',
                name=profile.name,
                names=", ".join(profile.boards),
            )
        )
    return profile
