"""What a confined command may reach, and what a back end makes of that."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Sandbox:
    """What a command can reach. Paths are real ones: a path that leads through a link is left out."""

    workspace: Path
    temporary: Path  # becomes HOME and TMPDIR; each command's /tmp is made beside it
    environment: Mapping[str, str]
    board_home: Path  # hidden, but for the paths below it that are named here
    readable: Sequence[Path] = ()  # one inside the workspace becomes read-only
    network: bool = False
    confined: bool = True
    hidden: Sequence[Path] = ()  # folders that stay out of sight inside a readable one
    writable: Sequence[Path] = ()  # besides the workspace and the temporary folder
    join_loopback: Callable[[], None] | None = None  # set by `with_loopback`
    proxy_port: int | None = None  # on 127.0.0.1: the only way out, set by `listed_hosts.limited`
    servers: Path | None = None  # set by `with_loopback` under Landlock: where the sockets of the run are noted
    refused: list[str] = field(default_factory=list)  # that proxy adds each host:port that is not on its list

    def __post_init__(self) -> None:
        if self.proxy_port:  # a list of hosts also binds what would have the whole network, such as a set-up
            object.__setattr__(self, "network", False)

    @property
    def refusals(self) -> str:
        """A line that names the refused hosts. Programs seldom say which they were."""
        return f"[Refused, as not in terminal_hosts: {', '.join(self.refused)}]\n" if self.refused else ""


class Wrapper(NamedTuple):
    arguments: Sequence[str] = ()
    prepare: Callable[[], None] | None = None  # called in the new process, before it executes
