"""An ACP agent, written with the SDK, that runs the shell script in its card's body and says what that printed."""

import asyncio
import re
import subprocess
import sys

import acp
import mcp
from acp import schema


class Agent:
    said = ""

    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, **_):
        return acp.InitializeResponse(protocol_version=1, agent_info=schema.Implementation(name="shell", version="7.1"))

    async def new_session(self, mcp_servers, **_):
        """Ask for the board's tools, which the board waits for."""
        [server] = mcp_servers
        program = mcp.StdioServerParameters(command=server.command, args=server.args)
        async with mcp.Client(program) as tools:
            await tools.list_tools()
        return acp.NewSessionResponse(session_id="s")

    async def set_session_mode(self, **_):
        return None

    async def cancel(self, **_):
        return None

    async def prompt(self, session_id, prompt, **_):
        if script := re.search(r"<script>(.*?)</script>", prompt[0].text, re.S):
            command = ["sh", "-c", script[1], "agent", *sys.argv[1:]]
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
            self.said = done.stdout or "nothing"
        content = schema.TextContentBlock(type="text", text=self.said)
        update = schema.AgentMessageChunk(session_update="agent_message_chunk", content=content)
        await self.client.session_update(session_id=session_id, update=update)
        return acp.PromptResponse(stop_reason="end_turn")


if __name__ == "__main__":
    asyncio.run(acp.run_agent(Agent()))
