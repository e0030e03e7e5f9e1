"""Choosing what confines commands on this machine."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from typing import Protocol

from crewboard.domain.errors import Forbidden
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
    chosen, causes = choose()
    return None if chosen else ", and ".join(causes)


def choose() -> tuple[BackEnd | None, list[str]]:
    """Return the best back end that works here, and why each better one does not."""
    causes: list[str] = []
    for candidate in _candidates():
        cause = candidate.trouble()
        if not cause:
            return candidate, causes
        causes.append(cause)
    return None, causes


@cache
def in_use() -> BackEnd:
    chosen, causes = choose()
    if not chosen:
        raise Forbidden(
            f"No command was run, because there is no sandbox: {', and '.join(causes)}. A person can fix that, or "
            "accept the risk of unconfined commands with the profile setting terminal_unconfined."
        )
    return chosen


def _candidates() -> Iterator[BackEnd]:
    if sys.platform == "darwin":
        from crewboard.processes.sandbox import seatbelt

        yield seatbelt
        return
    from crewboard.processes.sandbox import bubblewrap

    yield bubblewrap
    from crewboard.processes.sandbox import landlock

    yield landlock


def with_loopback(box: Sandbox, stack: ExitStack) -> Sandbox | None:
    """Return the sandbox with commands that reach each other's ports, or None if this kind cannot allow just that."""
    if box.network or not box.confined or box.join_loopback:
        return box
    return in_use().with_loopback(box, stack)
