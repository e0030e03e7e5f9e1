"""A shell in the workspace, confined by the operating system."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from crewboard.agent import copied_masks
from crewboard.agent.job import Job
from crewboard.agent.tools import Toolset, tool
from crewboard.board import projects
from crewboard.domain.errors import Conflict, NotFound
from crewboard.processes import sandbox
from crewboard.runs import confinement
from crewboard.settings.env_values import EnvValues

if TYPE_CHECKING:
    from crewboard.processes.background import Process

PROCESSES = 4


class _Shell:
    """A run's sandbox, made on first use. It runs one command at a time."""

    def __init__(self) -> None:
        self.box: sandbox.Sandbox | None = None
        self.lock = asyncio.Lock()

    def opened(self, job: Job) -> sandbox.Sandbox:
        if not self.box:
            self.box = job.exits.enter_context(confinement.sandbox(job.session, job.task, job.profile))
        return self.box


def _mask(job: Job, box: sandbox.Sandbox) -> Callable[[str], str]:
    values = job.state(EnvValues).look_in({box.workspace, *job.readable})
    return values.output_mask(job.session.current.mask)


def _refusals(job: Job, box: sandbox.Sandbox) -> str:
    """Return a line about the hosts refused since the last call, and leave them for the loop to ask about."""
    line = box.refusals
    while box.refused:
        host = box.refused.pop(0)
        if host not in job.refused_hosts:
            job.refused_hosts.append(host)
    return line


async def terminal(job: Job, command: str, timeout: Annotated[int, Field(ge=1, le=3600)] = 120) -> str:
    """Run a shell command in your workspace. Each call is a new shell, and its background processes end with it.

    Keep temporary files in $TMPDIR. For the board, use the kanban_* tools.

    Args:
        timeout: Seconds until it is stopped.
    """
    copied_masks.refuse_once(job, command, command)
    shell = job.state(_Shell)
    async with shell.lock:
        box = shell.opened(job)
        mask = _mask(job, box)
        code, output = await asyncio.to_thread(sandbox.run, box, command, seconds=timeout, mask=mask)
    ending = f"[Stopped after {timeout} s. Give a longer timeout, or do less.]" if code is None else f"[Exit {code}]"
    return f"{output.rstrip()}\n{_refusals(job, box)}{ending}".lstrip("\n")


class _Running(dict[str, "Process"]):
    """The run's background processes, by name."""


async def background(
    job: Job,
    name: str,
    command: str = "",
    wait: Annotated[int, Field(ge=0, le=600)] = 2,
    until: str = "",
    stop: bool = False,
) -> str:
    """Start a process that lasts for this run, such as a server, or get its new output. Commands reach it on localhost.

    Args:
        command: To start it. No trailing &.
        wait: Seconds.
        until: Output that ends the wait early.
    """
    running = job.state(_Running)
    note = await _start(job, name, command) if command else ""
    if name not in running:
        raise NotFound(
            f'There is no process "{name}". Give a command to start it. Yours: {", ".join(running) or "none"}.'
        )
    process = running[name]
    await asyncio.to_thread(process.stop if stop else partial(process.wait, wait, until))
    box = job.state(_Shell).opened(job)
    code, output = process.take(_mask(job, box))
    output = f"{output.rstrip()}\n{_refusals(job, box)}"
    if code is None:
        ending = f"[Running{note}]"
    else:
        del running[name]
        ending = "[Stopped]" if stop and code < 0 else f"[Exit {code}]"
    return f"{output.rstrip()}\n{ending}".lstrip("\n")


async def _start(job: Job, name: str, command: str) -> str:
    """Start the process. Return a note if its ports are out of reach."""
    from crewboard.processes.background import Process

    running = job.state(_Running)
    alive = [one for one, process in running.items() if process.code is None]
    if name in alive:
        raise Conflict(f'"{name}" is still running. Stop it first, or leave out the command to get its output.')
    if len(alive) >= PROCESSES:
        raise Conflict(f"The limit is {PROCESSES} background processes. Stop one of {', '.join(alive)}.")
    shell = job.state(_Shell)
    box = shell.opened(job)
    joined = sandbox.with_loopback(box, job.exits.enter_context(ExitStack()))
    shell.box = joined or box
    running[name] = await asyncio.to_thread(Process, shell.box, command)
    job.exits.callback(running[name].stop)
    return "" if joined else ". On this system it can serve a port only with the profile setting terminal_network."


class _Trial:
    """Whether commands can be confined here, tried once in a run."""

    def __init__(self) -> None:
        self.trouble = sandbox.trouble()


def _sandbox_trouble(job: Job) -> str | None:
    return None if job.profile.terminal_unconfined else job.state(_Trial).trouble


class _Terminal(Toolset):
    def withheld(self, job: Job) -> list[str]:
        if _sandbox_trouble(job):
            return ["terminal", "background"]
        return [] if "code" in job.profile.toolsets else ["background"]

    def briefing(self, job: Job) -> str:
        if cause := _sandbox_trouble(job):
            return (
                f"You cannot run commands, because there is no sandbox: {cause}. If you need to, block and ask "
                "a person to fix that, or to accept the risk with the profile setting terminal_unconfined."
            )
        with job.session.read() as tx:
            hosts = confinement.listed_hosts(job.profile, projects.worked_on(tx, job.task))
        if hosts:
            return (
                f"Your terminal reaches only these hosts, through $HTTPS_PROXY: {', '.join(hosts)}. "
                "If a command tries another, a person is asked."
            )
        if job.profile.terminal_network or job.profile.terminal_unconfined:
            return ""
        return "Your terminal has no network. If you need it, block and ask for the profile setting terminal_network."


TOOLSET = _Terminal(tool(terminal), tool(background))
