"""An ACP agent, written with the SDK, that reaches the board through the MCP server it is given.

The card's title names the method that plays its turns.
"""

import asyncio
import json
import os
import re
import subprocess
import sys
from asyncio.subprocess import PIPE
from pathlib import Path

import acp
from acp import schema

OPTIONS = [
    schema.PermissionOption(option_id=kind, name=kind, kind=kind)
    for kind in ("allow_always", "allow_once", "reject_once")
]


class Agent:
    def __init__(self):
        self.prompts, self.cancelled = [], asyncio.Event()

    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, **_):
        return acp.InitializeResponse(protocol_version=1, agent_info=schema.Implementation(name="test", version="1"))

    async def new_session(self, cwd, mcp_servers, **_):
        if "--logged-out" in sys.argv:
            print("run `agent login`", file=sys.stderr, flush=True)
            raise acp.RequestError.auth_required()
        assert Path(cwd).samefile(".")
        [self.server] = mcp_servers
        if "--no-tools" not in sys.argv:
            self.loading = asyncio.create_task(self.load_tools())
        return acp.NewSessionResponse(session_id="s")

    async def load_tools(self):
        """Load them after the session has opened, as Codex and Claude Code do."""
        await asyncio.sleep(0.3)
        self.listed = asyncio.create_task(self.ask_server("tools/list"))

    async def ask_server(self, method, **params):
        """Start the MCP server anew, and return its answer to one request."""
        server = await asyncio.create_subprocess_exec(self.server.command, *self.server.args, stdin=PIPE, stdout=PIPE)

        async def send(**message):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            return json.loads(await server.stdout.readline())["result"] if "id" in message else None

        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        await send(id=1, method="initialize", params=hello)
        await send(method="notifications/initialized")
        result = await send(id=2, method=method, params=params)
        server.stdin.close()
        await server.wait()
        return result

    async def prompt(self, session_id, prompt, **_):
        self.prompts.append(prompt[0].text)
        await getattr(self, re.match(r"# t_\w+: (\w+)", self.prompts[0])[1])()
        return acp.PromptResponse(stop_reason="end_turn")

    async def cancel(self, session_id, **_):
        self.cancelled.set()

    async def tell(self, update):
        await self.client.session_update(session_id="s", update=update)

    async def say(self, *chunks):
        for chunk in chunks:
            content = schema.TextContentBlock(type="text", text=chunk)
            await self.tell(schema.AgentMessageChunk(session_update="agent_message_chunk", content=content))

    async def spent(self, usd, tokens):
        total = schema.CumulativeUsage(total_tokens=tokens + 10, input_tokens=tokens, output_tokens=10)
        cost = schema.Cost(amount=usd, currency="USD")
        await self.tell(
            schema.UsageUpdate(session_update="usage_update", used=1, size=9, cost=cost, cumulative_usage=total)
        )

    async def may(self, kind, title, **raw_input):
        await self.tell(
            schema.ToolCallStart(
                session_update="tool_call", tool_call_id=title, title=title, kind=kind, raw_input=raw_input
            )
        )
        call = schema.ToolCallUpdate(tool_call_id=title)
        reply = await self.client.request_permission(session_id="s", tool_call=call, options=OPTIONS)
        return getattr(reply.outcome, "option_id", None)

    async def tool(self, name, **arguments):
        assert await self.may("other", f"mcp__kanban__{name}") == "allow_once"
        return (await self.ask_server("tools/call", name=name, arguments=arguments))["content"][0]["text"]

    async def titles(self):
        """Ask for a board tool as each real agent does, and then for a command of the same name."""
        tools = (await self.listed)["tools"]
        assert all(tool["annotations"]["destructiveHint"] is False for tool in tools)
        qwen = schema.PermissionOption(option_id="a", name="Always Allow for user: kanban_block", kind="allow_always")
        for title, kind, meta, more in [
            ("kanban_complete(summary: Two\nlines)", "other", None, []),
            ("kanban: kanban_complete", "execute", {"is_mcp_tool_call": True}, []),
            ("kanban_kanban_complete", "other", None, []),
            ('{"reason":"Why?"}', "other", None, [qwen]),
            ("kanban_complete() { make; }", "execute", None, []),
        ]:
            call = schema.ToolCallUpdate(tool_call_id=title, title=title, kind=kind, field_meta=meta)
            await self.client.request_permission(session_id="s", tool_call=call, options=[*more, *OPTIONS])

    async def artifacts(self):
        Path("link").symlink_to(__file__)
        Path("mine.txt").write_text("mine")
        refusals = [await self.tool("kanban_complete", summary="x", artifacts=[name]) for name in (__file__, "link")]
        await self.tool("kanban_complete", summary="\n".join(refusals), artifacts=["mine.txt"])

    async def chat(self):
        await self.say("Hello")

    async def work(self):
        if len(self.prompts) == 1:
            key = os.environ["AGENT_API_KEY"]
            await self.say("my key is ", key[:9], key[9:], f", and {os.environ.get('OTHER_API_KEY')}")
            entry = schema.PlanEntry(content="Paint the shed", priority="high", status="in_progress")
            await self.tell(schema.AgentPlanUpdate(session_update="plan", entries=[entry]))
            await self.spent(0.25, 100)
            await self.cancelled.wait()
            self.cancelled.clear()
        else:
            await self.tool("kanban_complete", summary=self.prompts[-1].splitlines()[-1])
            await self.cancelled.wait()
            await self.spent(0.75, 300)

    async def hasty(self):
        """Try to complete in spite of the interruption."""
        if len(self.prompts) == 1:
            Path("started").touch()
            await self.cancelled.wait()
            refusal = await self.tool("kanban_complete", summary="Kafka")
            Path("refusal").write_text(refusal)
        else:
            await self.tool("kanban_complete", summary=self.prompts[-1].splitlines()[-1])

    async def permissions(self):
        assert await self.may("read", "Read notes") == "allow_once"
        replies = []
        for command in ("make", "make clean"):
            replies.append(await self.may("execute", "Shell", command=command, description=str(os.getpid())))
            if not replies[-1]:
                return
        await self.say(f"{replies} in turn {len(self.prompts)}")

    async def hang(self):
        child = subprocess.Popen(["sh", "-c", "trap '' TERM; sleep 100"], start_new_session=True)
        Path("child").write_text(str(child.pid))
        await asyncio.Event().wait()

    async def overspend(self):
        await self.spent(2, 100)
        await self.hang()


if __name__ == "__main__":
    asyncio.run(acp.run_agent(Agent()))
