"""A shell in the workspace, confined by the operating system."""

import asyncio
from typing import Annotated

from pydantic import Field

from crewboard.agent.job import Job
from crewboard.agent.tools import Toolset, tool
from crewboard.processes import sandbox
from crewboard.runs import confinement
from crewboard.settings import env_files


class _Shell:
    """A run's sandbox, made on first use. It runs one command at a time."""

    def __init__(self) -> None:
        self.box: sandbox.Sandbox | None = None
        self.lock = asyncio.Lock()


async def terminal(job: Job, command: str, timeout: Annotated[int, Field(ge=1, le=3600)] = 120) -> str:
    """Run a shell command in your workspace. Each call is a new shell, and its background processes end with it.

    Keep temporary files in $TMPDIR. For the board, use the kanban_* tools.

    Args:
        timeout: Seconds until it is stopped.
    """
    shell = job.state(_Shell)
    async with shell.lock:
        if not shell.box:
            shell.box = job.exits.enter_context(confinement.sandbox(job.session, job.task, job.profile))
        box = shell.box
        mask = env_files.output_mask({box.workspace, *job.readable}, job.session.current.mask)
        code, output = await asyncio.to_thread(sandbox.run, box, command, seconds=timeout, mask=mask)
    ending = f"[Stopped after {timeout} s. Give a longer timeout, or do less.]" if code is None else f"[Exit {code}]"
    return f"{output.rstrip()}\n{ending}".lstrip("\n")


class _Trial:
    """Whether commands can be confined here, tried once in a run."""

    def __init__(self) -> None:
        self.trouble = sandbox.trouble()


def _sandbox_trouble(job: Job) -> str | None:
    return None if job.profile.terminal_unconfined else job.state(_Trial).trouble


class _Terminal(Toolset):
    def withheld(self, job: Job) -> list[str]:
        return ["terminal"] if _sandbox_trouble(job) else []

    def briefing(self, job: Job) -> str:
        if cause := _sandbox_trouble(job):
            return (
                f"You cannot run commands, because there is no sandbox: {cause}. If you need to, block and ask "
                "a person to fix that, or to accept the risk with the profile setting terminal_unconfined."
            )
        if job.profile.terminal_network or job.profile.terminal_unconfined:
            return ""
        return "Your terminal has no network. If you need it, block and ask for the profile setting terminal_network."


TOOLSET = _Terminal(tool(terminal))
