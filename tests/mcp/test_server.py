"""The official client drives `kanban mcp`."""

import asyncio
import json
import os
import subprocess

from mcp import Client, StdioServerParameters

from crewboard import Board
from crewboard.agent.tool_server import REPLY_CHARS
from crewboard.agent.toolsets import kanban as built_in
from crewboard.mcp import editor
from tests.support.cli import KANBAN


class Agent:
    def __init__(self, client):
        self.client = client

    async def tools(self):
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}

    async def __call__(self, verb, refused=False, **arguments):
        result = await self.client.call_tool(f"kanban_{verb}", arguments)
        assert result.is_error is refused, result.content
        return result.content[0].text

    async def json(self, verb, **arguments):
        return json.loads(await self(verb, **arguments))


def drive(scenario, **variables):
    async def connected():
        server = StdioServerParameters(command=KANBAN, args=["mcp"], env={**os.environ, **variables})
        async with Client(server, read_timeout_seconds=60) as client:
            await scenario(Agent(client))

    asyncio.run(connected())


def test_an_editor_plans_and_follows_work_but_cannot_reach_the_host(board, tmp_path):
    board.profiles_create("writer", command="cat", description="Writes")

    async def scenario(agent):
        tools = await agent.tools()
        for offer in editor.OFFERS:
            assert set(tools[offer.name].input_schema["properties"]) == set(offer.shown)
        reading = {name.removeprefix("kanban_") for name, tool in tools.items() if tool.annotations.read_only_hint}
        assert reading == {"list", "show", "why", "graph", "log", "wait", "stats", "profiles_list"}
        assert "ready" in tools["kanban_list"].input_schema["properties"]["status"]["enum"]
        assert "Writes" in await agent("profiles_list")

        first = (await agent.json("create", title="调研 “Bob’s” plan", assignee="writer", body=None))["id"]
        second = (await agent.json("create", title="Sum up", parents=[first], body="long " * 100_000))["id"]
        assert (board.show(first).task.title, board.show(first).task.created_by) == ("调研 “Bob’s” plan", "ada (mcp)")
        assert first in await agent("why", task_id=second)
        assert second in await agent("graph")
        waiting = asyncio.create_task(agent("wait", task_ids=[first]))
        assert (await agent.json("show", task_id=second))["parents"] == [first]  # a wait holds up no other call
        board.complete(first, summary="Forty-two. " * 20_000)
        assert "Forty-two" in await waiting and len(await waiting) < REPLY_CHARS + 100

        assert '"writer"' in await agent("create", refused=True, title="Typo", assignee="writter")
        assert "takes: title" in await agent("create", refused=True, title="Check", verify="true")
        assert "kanban create" in await agent("create", refused=True, title="Look", workspace=f"dir:{tmp_path}")
        assert "at most 60" in await agent("wait", refused=True, task_ids=[second], timeout="1h")
        for verb in ("config_set", "attach", "complete", "approve"):
            assert "There is no tool" in await agent(verb, refused=True)
        for text, cause in (
            ("steps: {a: {assignee: writer, verify: 'true'}}", '"verify"'),
            ("{defaults: {verify: 'true'}, steps: {a: {assignee: writer}}}", '"verify"'),
            ("{budget: 900, steps: {a: {assignee: writer}}}", '"budget"'),
            (f"{{params: {{w: 'dir:{tmp_path}'}}, steps: {{a: {{workspace: '{{{{ w }}}}'}}}}}}", "scratch"),
            ("steps: {a: {assignee: writer, for_each: {lines: list.txt}}}", "reads no file"),
        ):
            assert cause in await agent("workflow", refused=True, text=text)
        assert len(list(board.list())) == 2

        fan = f"steps: {{a: {{assignee: writer, for_each: {list(range(58))}}}, b: {{needs: a, assignee: writer}}}}"
        assert "with 59 cards" in await agent("workflow", text=fan)
        page = await agent.json("list")
        assert len(page["cards"]) == 50 and page["more"]
        assert len((await agent.json("list", offset=50))["cards"]) == 12

    drive(scenario)


def test_a_run_gets_the_built_in_agents_tools_and_only_its_own_authority(board):
    board.profiles_create("writer", command="cat")
    board.profiles_create("helper", model="ollama:small")
    own, foreign = board.create("Mine", assignee="writer", tenant="a"), board.create("Theirs", tenant="b")
    run = board.claim(own.id).current_run_id

    async def scenario(agent):
        offered = {name: set(tool.input_schema["properties"]) for name, tool in (await agent.tools()).items()}
        assert offered == {tool.definition.name: set(tool.parameters) for tool in built_in.TOOLS}
        assert (await agent.json("show"))["id"] == own.id
        assert foreign.id in await agent("show", refused=True, task_id=foreign.id)
        assert "may not assign" in await agent("create", refused=True, title="Part", assignee="writer")
        assert "Wrong arguments" in await agent("block", refused=True, task_id=foreign.id, reason="Why?")
        await agent("block", reason="Which colour?")
        await agent("comment", refused=True, task_id=own.id, body="Too late")

    drive(scenario, KANBAN_RUN=str(run))
    assert (board.show(own.id).task.block_reason, board.show(own.id).comments) == ("Which colour?", [])


def test_a_reviewers_run_decides_on_the_card_under_review(board):
    for name in ("writer", "critic"):
        board.profiles_create(name, command="cat")
    work = board.create("Poem", assignee="writer", reviewer="critic")
    with Board(run_id=board.claim(work.id).current_run_id) as writer:
        writer.complete(summary="Roses are red")
    (review,) = board.list(assignee="critic")

    async def scenario(agent):
        assert "kanban_approve" in await agent.tools()
        await agent("request_changes", feedback="Make it rhyme")

    drive(scenario, KANBAN_RUN=str(board.claim(review.id).current_run_id))
    assert board.show(work.id).task.status == "ready"
    assert "Make it rhyme" in board.context(work.id)


def test_a_specifiers_run_gets_its_own_tool(board):
    board.profiles_create("specifier", command="cat")
    idea = board.create("Dark mode?", triage=True)
    run = board.claim(board.specify(idea.id).tasks[0].id).current_run_id
    drive(lambda agent: agent("specified", title="Add a dark theme", body="Follow the system."), KANBAN_RUN=str(run))
    assert board.show(idea.id).task.title == "Add a dark theme"


def test_an_older_client_gets_only_protocol_and_leaving_ends_the_server_during_a_wait(board, kanban):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
    wait = {"name": "kanban_wait", "arguments": {"task_ids": [board.create("Never").id], "timeout": 60}}
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    server = kanban.start("mcp", text=True, **pipes)

    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

    send(id=1, method="initialize", params=hello)
    assert "kanban_wait" in json.loads(server.stdout.readline())["result"]["instructions"]
    send(method="notifications/initialized")
    send(id=2, method="tools/call", params=wait)
    send(id=3, method="tools/call", params={"name": "kanban_stats"})
    assert json.loads(server.stdout.readline())["id"] == 3
    rest = server.communicate(timeout=20)[0]
    assert server.returncode == 0
    assert all(json.loads(line)["jsonrpc"] == "2.0" for line in rest.splitlines())
