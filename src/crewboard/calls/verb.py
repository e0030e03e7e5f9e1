"""What a verb declares about itself. Every surface derives its commands, routes, tools and help from this."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum, StrEnum, auto
from functools import cached_property
from typing import Any, NamedTuple, TypedDict

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.calls.parameters import Parameter, docstring, parameters_of
from crewboard.domain.kinds import Access
from crewboard.domain.text import phrase
from crewboard.rendering.style import PLAIN, Style, harmless

Render = Callable[[Any, Style], Iterable[str]]  # a result as lines

EVERYWHERE = frozenset(Surface)
NOT_IN_CHAT = EVERYWHERE - {Surface.CHAT}
ON_HOST = frozenset({Surface.TERMINAL, Surface.PYTHON, Surface.HTTP})  # for this host's files, keys and processes
STREAMING = frozenset({Surface.TERMINAL, Surface.PYTHON})  # for a result that never ends
TERMINAL_ONLY = frozenset({Surface.TERMINAL})


class Permission(StrEnum):
    """What a caller must be allowed to do. Each includes those before it."""

    READ = auto()
    RESPOND = auto()  # comment, answer and review
    WORK = auto()  # create and steer tasks
    ADMIN = auto()


LEAST_ACCESS: dict[Permission, Access] = {
    Permission.READ: "viewer",
    Permission.RESPOND: "reviewer",
    Permission.WORK: "member",
    Permission.ADMIN: "admin",
}


class Section(Enum):
    """The headings of `kanban --help`, in their order."""

    START = "Get started"
    CREATE = "Put up work"
    LOOK = "Look"
    STEER = "Steer"
    NOTIFY = "Be told"
    BY_HAND = "Work a card yourself"
    CREW = "Run the crew"
    MAINTAIN = "Keep house"


class Runs(Enum):
    """Which runs get a tool."""

    ALL = auto()
    REVIEW = auto()
    SPECIFICATION = auto()
    REPLANNING = auto()  # an orchestrator that has a goal to change


class AsTool(NamedTuple):
    """How a model is offered a verb. It sees only the parameters in `shown`."""

    shown: Sequence[str] = ()
    check: Callable[[Session, Mapping[str, Any]], None] | None = None  # raises to refuse the arguments
    runs: Runs = Runs.ALL
    replies_in_json: bool = False  # for an editor; a run's tools always do
    required: Sequence[str] = ()  # parameters that a person may leave out, and a model may not


class RenderFlag(NamedTuple):
    """A flag of the command line that prints the result in another form."""

    name: str
    help: str
    render: Render


class FileFlag(NamedTuple):
    """The command line's `--file`, which fills a parameter. No other surface may name this host's files."""

    fills: str
    help: str
    read: Callable[[Session, str], str]


class Follow(Enum):
    """What the command line waits for, after a verb that only creates planning tasks."""

    SPECIFICATION = auto()
    DECOMPOSITION = auto()


class Options(TypedDict, total=False):
    """The optional arguments of `@verb`. `Verb` describes each."""

    surfaces: Collection[Surface]
    for_runs: bool
    reads: bool
    keeps_secrets: bool
    minds_tenants: bool
    audit_subject: Callable[[Mapping[str, Any]], str | None]
    serves: bool
    render: Render
    rank: int
    aliases: Sequence[str]
    is_group_default: bool
    streams: bool
    next_page: Callable[[Mapping[str, Any], Sequence[Any]], dict[str, int]]
    tool: AsTool
    ends_run: bool
    editor: AsTool
    warns_if_unattended: bool
    render_flag: RenderFlag
    file_flag: FileFlag
    follow: Follow
    failure: Callable[[Any], str | None]


def _as_string(result: Any, style: Style) -> Iterable[str]:
    return [] if result is None else [harmless(style.say(result)).removesuffix("\n")]


class Verb:
    """A verb's function, and what `@verb` declared about it."""

    function: Callable[..., Any]  # calls `body` through `invoke`

    def __init__(
        self, body: Callable[..., Any], name: str, permission: Permission, section: Section | None, options: Options
    ) -> None:
        self.body = body
        self.name = name

        # Who may call it, and from where.
        self.permission = permission
        self.surfaces = frozenset(options.get("surfaces", EVERYWHERE))
        self.for_runs = options.get("for_runs", False)  # a run may call it, within its authority
        self.reads = options.get("reads", permission is Permission.READ)  # it changes nothing
        self.keeps_secrets = options.get("keeps_secrets", False)  # its arguments are not masked
        self.minds_tenants = options.get("minds_tenants", False)  # it keeps a held caller to their tenants by itself

        # How a verb of administration is recorded. Any other is recorded with its change to the board.
        self.audit_subject = options.get("audit_subject", self._first_argument)  # None: this call changes nothing
        self.serves = options.get("serves", False)  # it runs until it is stopped, so it is recorded as it starts

        # How it is listed. With no section it is no command, route or method: only a surface's own code calls it.
        self.section = section
        self.rank = options.get("rank", 100)  # its place in its section; equal ranks go by name
        self.aliases = options.get("aliases", ())
        self.is_group_default = options.get("is_group_default", False)  # `kanban memory` means `memory list`

        # Its result.
        self.render = options.get("render", _as_string)
        self.streams = options.get("streams", False)  # it may never end, so each item is printed as it comes
        self.next_page = options.get("next_page")  # from the arguments and a full page, those of the next page

        # As a tool, for a run's agent and for a person's editor.
        self.tool = options.get("tool")
        self.ends_run = options.get("ends_run", False)
        self.editor = options.get("editor")

        # At the command line.
        self.warns_if_unattended = options.get("warns_if_unattended", False)  # if ready tasks have no gateway
        self.render_flag = options.get("render_flag")
        self.file_flag = options.get("file_flag")
        self.follow = options.get("follow")
        self.failure = options.get("failure")  # from the printed result, the error to exit with

    def _first_argument(self, given: Mapping[str, Any]) -> str | None:
        positionals = [one.name for one in self.parameters if one.flag is None]
        return str(given.get(positionals[0]) or "") if positionals else ""

    def is_listed_on(self, surface: Surface) -> bool:
        """Return whether the surface offers it to users by name."""
        return self.section is not None and surface in self.surfaces

    @cached_property
    def description(self) -> str:
        return docstring(self.body).partition("\nArgs:\n")[0].strip()

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    @cached_property
    def parameters(self) -> list[Parameter]:
        return parameters_of(self.body)

    @property
    def terminal_flags(self) -> list[Parameter]:
        """The flags that only the command line has."""
        flags = []
        if self.render_flag:
            name = self.render_flag.name
            flags.append(Parameter(name, bool, False, self.render_flag.help, f"--{name}"))
        if self.file_flag:
            flags.append(Parameter("file", str, None, self.file_flag.help, "-f --file"))
        return flags

    @cached_property
    def returns(self) -> Any:
        return self.body.__annotations__["return"]

    @property
    def yields_text(self) -> bool:
        """Whether its result is one text, which comes in pieces."""
        return bool(self.returns == Iterator[str])

    def as_text(self, result: Any, style: Style = PLAIN) -> Iterable[str]:
        """Render a result as pieces of text to write one after another. They come as lazily as the result does."""
        if self.yields_text:
            return map(harmless, result)
        return (f"{style.say(line)}\n" for line in self.render(result, style))

    def as_message(self, result: Any, style: Style = PLAIN) -> str:
        """Render the whole of a result that `remote.call` returned."""
        pieces = self.as_text([result] if self.yields_text else result, style)
        return "".join(pieces).strip() or style.say(phrase("Nothing to show."))
