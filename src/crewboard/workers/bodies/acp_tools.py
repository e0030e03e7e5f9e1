"""The board's tools for an outside agent. The supervisor serves them, as a confined agent cannot reach the board.

They pass through named pipes in the agent's temporary folder, which need no network and no socket.
"""

import asyncio
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import anyio
from acp import schema

from crewboard.access.actor import Surface
from crewboard.agent import tool_server
from crewboard.workers.bodies.arguments import BodyArguments

_MOST_STARTS = 16  # an agent may start its MCP servers again, or once for each of its subagents
_LONGEST_LINE = 16 * 2**20


class Tools:
    """Make this before the agent starts: after that, a path in its folder could lead anywhere."""

    def __init__(self, given: BodyArguments, temporary: Path, before_request: Callable[[], None]) -> None:
        self._before_request = before_request
        session = given.session.on(given.session.board, given.session.actor.through(Surface.MCP))
        self.server = tool_server.for_run(session, given.task, given.profile)
        self._log = given.log
        self._folder = Path(tempfile.mkdtemp(prefix="kanban-", dir=temporary))
        lines = [_Line(self._folder / str(number)) for number in range(_MOST_STARTS)]
        self._serving = [asyncio.create_task(self._serve(line)) for line in lines]

    @property
    def entry(self) -> schema.McpServerStdio:
        """What the agent is told to start."""
        relay = Path(__file__).resolve().with_name("acp_relay.py")
        arguments = ["-IS", str(relay), str(self._folder)]
        return schema.McpServerStdio(
            name=tool_server.NAME, command=os.path.realpath(sys.executable), args=arguments, env=[]
        )

    async def _requests(self, line: "_Line") -> AsyncIterator[str]:
        async for request in line.read():
            self._before_request()
            yield request

    async def _serve(self, line: "_Line") -> None:
        await anyio.wait_readable(line.requests)
        try:
            await self.server.serve(self._requests(line), line)
        except* ValueError:
            self._log.line(f"[tools] A request was longer than {_LONGEST_LINE:,} bytes, which closed its connection.")
        finally:
            os.close(line.replies)


class _Line:
    """The pipes of one relay. Each is opened for both directions, which does not wait for the other end."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.requests = _new_pipe(folder / "requests")
        self.replies = _new_pipe(folder / "replies")

    async def read(self) -> AsyncIterator[str]:
        reader = asyncio.StreamReader(_LONGEST_LINE)
        pipe = os.fdopen(self.requests, "rb", buffering=0)
        await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), pipe)
        async for line in reader:
            yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        data = text.encode(errors="replace")
        while data:
            await anyio.wait_writable(self.replies)
            data = data[os.write(self.replies, data) :]

    async def flush(self) -> None:
        """Do nothing, as `write` holds nothing back."""


def _new_pipe(path: Path) -> int:
    os.mkfifo(path, 0o600)
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)
