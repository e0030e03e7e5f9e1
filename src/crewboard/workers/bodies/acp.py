"""An outside agent as a worker's body, over the Agent Client Protocol. It gets the board's tools by MCP."""

import asyncio
import json
import time
from asyncio.subprocess import Process
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any, cast

import acp
from acp import schema
from pydantic import ValidationError

from crewboard.agent import prompts
from crewboard.domain import clock
from crewboard.domain.errors import CrewboardError, StorageError
from crewboard.domain.records import Verdict
from crewboard.domain.states import BlockKind, Outcome
from crewboard.domain.text import clip
from crewboard.processes import process_trees
from crewboard.runs import reporting, telling
from crewboard.verbs import comments
from crewboard.workers.bodies import acp_sessions, agent_process
from crewboard.workers.bodies.acp_client import Client
from crewboard.workers.bodies.acp_hosts import RefusedHosts
from crewboard.workers.bodies.acp_tools import Tools
from crewboard.workers.bodies.arguments import BodyArguments
from crewboard.workers.logs import Stream

_PROTOCOL = 1
_NEEDS_LOGIN = -32000
_POLL_SECONDS = 0.1
_STEP_SECONDS = 1
_CANCEL_SECONDS = 2  # for a cancelled turn to report what it spent
_TOOLS_SECONDS = 30
_RAW_TOOLS_SECONDS = 3  # an unknown agent may load its tools only once it is prompted
_NO_TOOLS = "The agent never loaded the board's tools, so it could give no verdict. Check that it may use MCP servers."
_MOST_STRAY_LINES = 100


def run(given: BodyArguments) -> Verdict | None:
    with ExitStack() as stack:
        return asyncio.new_event_loop().run_until_complete(_work(given, stack))


async def _work(given: BodyArguments, stack: ExitStack) -> Verdict | None:
    prepared = agent_process.prepare(given, stack)
    given = replace(given, workspace=prepared.workspace)
    hosts = RefusedHosts(given, prepared.refused)
    stack.callback(hosts.ask)  # a refused host may be why it failed

    def before_request() -> None:
        prepared.mask_new_tokens()
        hosts.ask()

    tools = Tools(given, prepared.temporary, before_request)
    process = await prepared.start()
    pipes = _Pipes(process, given, prepared.mask_new_tokens)
    client = Client(given, tools.server.offers)
    try:
        return await _Conversation(given, pipes, client, tools, hosts).converse()
    except acp.RequestError as error:
        problem = f"answered with an error: {error} {error.data or ''}".strip()
        if error.code == _NEEDS_LOGIN:  # another try would meet the same
            acp_sessions.forget(given)
            advice = "needs authentication. Log in with its own command, or name its key in the profile's env, and"
            reason = await pipes.explain(f"{advice} continue. It {problem}")
            return Verdict(Outcome.BLOCKED, reason, block_kind=BlockKind.OBSTACLE)
    except ValidationError as error:
        problem = f"sent a reply that is not ACP: {error.title}: {error.errors()[0]['msg']}"
    except TimeoutError:
        problem = f"did not start an ACP session within {clock.span(2 * given.run.lease_seconds)}"
    except ConnectionError:
        problem = ""
    finally:
        client.end_message()
        client.record_spending()
    return Verdict(Outcome.FAILED, error=await pipes.explain(problem))


class _Pipes:
    """A transport that keeps output which is not JSON-RPC. The SDK's drops that clue to a wrong launch line."""

    def __init__(self, process: Process, given: BodyArguments, on_output: Callable[[], None]) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.process = process
        self._on_output = on_output
        self._input = process.stdin
        self._output = process.stdout
        self._errors = Stream(given.log, 2000)
        self._stray = Stream(given.log, 500)
        self._fault = ""
        self._draining = asyncio.create_task(self._drain(process.stderr))

    async def _drain(self, errors: asyncio.StreamReader) -> None:
        while data := await errors.read(65536):
            self._on_output()
            self._errors.feed(data)
        self._errors.feed(b"")

    async def send(self, message: dict[str, Any]) -> None:
        self._input.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> dict[str, Any] | None:
        with suppress(ValueError):  # a line past the limit
            for _ in range(_MOST_STRAY_LINES):
                line = await self._output.readline()
                if not line:
                    return None
                self._on_output()
                with suppress(ValueError):
                    message = json.loads(line)
                    if isinstance(message, dict) and "jsonrpc" in message:
                        return message
                self._stray.feed(line)
        self._fault = "does not speak ACP on its standard output. Check the profile's acp command"
        return None

    async def close(self) -> None:
        self._input.close()

    async def explain(self, problem: str) -> str:
        """Return the problem with the end of the agent's output. With no `problem`, the agent hung up."""
        problem = problem or self._fault
        if not problem:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.process.wait(), _CANCEL_SECONDS)
            code = self.process.returncode
            ending = "closed its output" if code is None else process_trees.describe_exit(code)
            problem = f"{ending} before it gave a verdict"
        await asyncio.wait([self._draining], timeout=_POLL_SECONDS)
        clues = {"Its output that was not ACP": self._stray.end.strip(), "Its stderr": self._errors.end.strip()}
        return "\n".join([f"The agent {problem}.", *(f"{name}: {text}" for name, text in clues.items() if text)])


class _Conversation:
    def __init__(self, given: BodyArguments, pipes: _Pipes, client: Client, tools: Tools, hosts: RefusedHosts) -> None:
        self._hosts = hosts
        self._tools = tools
        self._given = given
        self._process = pipes.process
        self._client = client
        self._agent = acp.connect_to_agent(cast(acp.Client, client), pipes, observers=[client.observe])
        self._session = acp_sessions.Sessions(given, self._agent, given.workspace, tools.entry, client.log)
        self._shown = ""
        self._shown_at = 0.0
        self._has_news = False
        self._forgets_cancelled = bool(given.profile.preset and given.profile.preset.forgets_cancelled)
        self._forgotten = ""  # the prompt of the last turn, if the agent has dropped it

    async def converse(self) -> Verdict | None:
        given = self._given
        reminded = False
        opening = asyncio.create_task(asyncio.wait_for(self._open(), 2 * given.run.lease_seconds))
        if limit := await self._follow(opening):
            return limit
        opening.result()
        if limit := await self._follow(asyncio.create_task(self._wait_until_ready())):
            return limit
        tools = list(self._tools.server.offers)
        rules = [prompts.board(tools), prompts.read("outside"), given.profile.soul()]
        text = "\n\n".join(filter(None, [self._session.first_prompt(rules), self._take_news()]))
        said = []
        while True:
            if limit := await self._turn(text):
                return limit
            said.append(self._client.last_text)
            news = self._take_news()
            if news:
                text = "\n\n".join(filter(None, [self._forgotten, news]))
                said.clear()  # it was said without this
            elif not reminded:
                text = prompts.read("outside_verdict")
                reminded = True
            else:
                return self._without_verdict(said)

    def _without_verdict(self, said: list[str]) -> Verdict:
        """Hand the last words of its turns to a person."""
        session = self._given.session
        if not self._tools.server.was_listed:
            self._client.log("tools", _NO_TOOLS)
            comments.comment(session, self._given.task.id, _NO_TOOLS)
        answer = "\n\n".join(filter(None, dict.fromkeys(said)))
        if not answer:
            raise CrewboardError("The agent ended two turns with neither text nor a verdict. See the card's log.")
        return Verdict(Outcome.REVIEW, clip(answer, session.settings.text_bytes // 4))

    def _take_news(self) -> str | None:
        self._has_news = False
        return telling.take(self._given.session)

    async def _open(self) -> None:
        hello = await self._agent.initialize(protocol_version=_PROTOCOL)
        if hello.protocol_version != _PROTOCOL:
            raise CrewboardError(f"The agent speaks ACP {hello.protocol_version}, and the board only ACP {_PROTOCOL}.")
        self._client.name = f"acp:{hello.agent_info.name}" if hello.agent_info else "acp"
        await self._session.open(hello.agent_capabilities)
        self._client.carry_on_from(self._session.spent_before())

    async def _wait_until_ready(self) -> None:
        """Wait until the agent has the board's tools, and has stopped telling the past of a loaded session."""
        give_up = time.monotonic() + (_RAW_TOOLS_SECONDS if self._given.profile.acp else _TOOLS_SECONDS)
        while time.monotonic() < give_up:
            if self._tools.server.was_listed and time.monotonic() - self._client.heard_at >= _POLL_SECONDS:
                return
            await asyncio.sleep(_POLL_SECONDS)

    async def _turn(self, text: str) -> Verdict | None:
        """Run one turn, and return the verdict of any limit reached. RunOver means that the board has the verdict."""
        self._client.begin_turn(text)
        block = schema.TextContentBlock(type="text", text=text)
        turn = asyncio.create_task(self._agent.prompt(session_id=self._session.id, prompt=[block]))
        try:
            if limit := await self._follow(turn, interruptible=True):
                return limit
        finally:
            if not turn.done() and self._process.returncode is None and not self._forgets_cancelled:
                with suppress(ConnectionError):
                    await self._agent.cancel(session_id=self._session.id)
                await asyncio.wait([turn], timeout=_CANCEL_SECONDS)
        ending = turn.result().stop_reason
        self._forgotten = text if self._forgets_cancelled and ending == "cancelled" else ""
        self._client.log("turn ended", ending)
        return None

    async def _follow(self, request: asyncio.Task[Any], *, interruptible: bool = False) -> Verdict | None:
        """Keep the board up to date until the request is answered."""
        while True:
            gone = self._process.returncode is not None  # a child of its own may still hold the pipes open
            await asyncio.wait([request], timeout=_POLL_SECONDS)
            with suppress(StorageError):  # trouble with the board is not the agent's
                if limit := self._report_progress():
                    return limit
            if request.done():
                return None
            if gone:
                raise ConnectionError
            if self._has_news and interruptible:  # the protocol has no way to speak during a turn
                interruptible = False
                await self._agent.cancel(session_id=self._session.id)

    def _report_progress(self) -> Verdict | None:
        session = self._given.session
        step = self._client.step
        self._client.record_spending()
        if step != self._shown and time.monotonic() - self._shown_at >= _STEP_SECONDS:
            reporting.show_step(session, step)
            self._shown = step
            self._shown_at = time.monotonic()
        self._hosts.ask_once_quiet()
        self._has_news = telling.is_waiting(session)
        return reporting.limit_reached(session)
