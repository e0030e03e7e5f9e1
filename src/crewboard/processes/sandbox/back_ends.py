"""Choosing what confines commands on this machine."""

import sys
from contextlib import ExitStack
from functools import cache
from typing import Protocol

from crewboard.domain.errors import Forbidden
from crewboard.processes.sandbox import bubblewrap, seatbelt
from crewboard.processes.sandbox.box import Sandbox, Wrapper


class BackEnd(Protocol):
    NAME: str

    def trouble(self) -> str | None:
        """Return why it does not work here, if it does not."""

    def wrapper(self, box: Sandbox, stack: ExitStack) -> Wrapper:
        """Return what confines one command. `stack` closes when that has ended."""

    def with_loopback(self, box: Sandbox, stack: ExitStack) -> Sandbox | None: ...


def trouble() -> str | None:
    """Return why no command can be confined here, if none can."""
    return _candidate().trouble()


@cache
def in_use() -> BackEnd:
    if cause := trouble():
        raise Forbidden(
            f"No command was run, because there is no sandbox: {cause}. A person can fix that, or accept the risk "
            "of unconfined commands with the profile setting terminal_unconfined."
        )
    return _candidate()


def _candidate() -> BackEnd:
    return seatbelt if sys.platform == "darwin" else bubblewrap


def with_loopback(box: Sandbox, stack: ExitStack) -> Sandbox | None:
    """Return the sandbox with commands that reach each other's ports, or None if this kind cannot allow just that."""
    if box.network or not box.confined or box.join_loopback:
        return box
    return in_use().with_loopback(box, stack)
