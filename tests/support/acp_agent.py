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
MODELS = schema.SessionConfigOptionSelect(
    type="select", id="model", name="Model", category="model", current_value="usual", options=[]
)


class Agent:
    def __init__(self):
        self.prompts, self.cancelled = [], asyncio.Event()

    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, **_):
        resume = schema.SessionResumeCapabilities() if "--resumes" in sys.argv else None
        can = schema.AgentCapabilities(
            load_session="--loads" in sys.argv, session_capabilities=schema.SessionCapabilities(resume=resume)
        )
        name = schema.Implementation(name="test", version="1")
        return acp.InitializeResponse(protocol_version=1, agent_info=name, agent_capabilities=can)

    async def new_session(self, cwd, mcp_servers, **_):
        if "--logged-out" in sys.argv:
            print("run `agent login`", file=sys.stderr, flush=True)
            raise acp.RequestError.auth_required()
        assert Path(cwd).samefile(".")
        [self.server] = mcp_servers
        if "--no-tools" not in sys.argv:
            self.loading = asyncio.create_task(self.load_tools())
        return acp.NewSessionResponse(session_id="s", config_options=[MODELS])

    async def resume_session(self, session_id, cwd, mcp_servers, **_):
        if "--forgets" in sys.argv:
            raise acp.RequestError.resource_not_found(session_id)
        self.prompts = json.loads(Path("session").read_text())
        await self.new_session(cwd, mcp_servers)
        return schema.ResumeSessionResponse(config_options=[MODELS])

    async def load_session(self, session_id, cwd, mcp_servers, **_):
        await self.resume_session(session_id, cwd, mcp_servers)
        await self.run("echo told again")
        return acp.LoadSessionResponse(config_options=[MODELS])

    async def set_config_option(self, config_id, value, **_):
        self.model = value
        return schema.SetSessionConfigOptionResponse(config_options=[MODELS])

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

    async def run(self, command):
        """Announce a command before its text is known, as Claude Code and opencode do."""
        call = {"tool_call_id": os.urandom(4).hex()}
        await self.tell(schema.ToolCallStart(session_update="tool_call", title="Terminal", raw_input={}, **call))
        for change in ({"raw_input": {"command": command}}, {"status": "completed"}):
            await self.tell(schema.ToolCallProgress(session_update="tool_call_update", **call, **change))

    async def question(self):
        Path("session").write_text(json.dumps(self.prompts))
        if "Blue" not in self.prompts[-1]:
            await self.run(f"deploy {os.environ.get('AGENT_API_KEY')}")
            await self.tool("kanban_block", reason="Which colour?")
        else:
            briefed = "The shed is old" in self.prompts[-1]
            await self.tool("kanban_complete", summary=f"prompt {len(self.prompts)}, {briefed=}, {self.model}")

    async def totals(self):
        """Report the next of the totals that the card lists, and ask a question."""
        Path("session").write_text(json.dumps(self.prompts))
        total = int(re.search(r"Totals: ([\d ]+)", self.prompts[0])[1].split()[len(self.prompts) - 1])
        await self.spent(total / 4, total * 100)
        await self.tool("kanban_block", reason=f"Go on after {len(self.prompts)}?")

    async def loop(self):
        while not self.cancelled.is_set():
            await self.say("Again")
            await self.run("true")
            await asyncio.sleep(0.05)

    async def context(self):
        """Report only the size of the context, as Claude Code and Codex do until their turn ends."""
        for _ in range(2):
            await self.run("true")
            await self.tell(schema.UsageUpdate(session_update="usage_update", used=30_000, size=200_000))
        await self.cancelled.wait()

    async def dollars(self):
        cost = schema.Cost(amount=0.5, currency="USD")
        await self.tell(schema.UsageUpdate(session_update="usage_update", used=1, size=9, cost=cost))
        await self.cancelled.wait()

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
