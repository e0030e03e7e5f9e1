"""Images in a tool's result, here an MCP server's."""

import asyncio
import json
import sys
from base64 import b64encode

import pytest
import tomlkit
from pydantic_ai.messages import BinaryContent, ModelRequest, ModelResponse, ToolCallPart, ToolReturnPart
from pydantic_ai.models import ModelRequestParameters

from crewboard.agent import tool_results
from crewboard.agent.models import client, token_estimates
from crewboard.profiles.models import ModelChoice
from tests.agent.wire import anthropic_call, anthropic_reply, responses_call, responses_reply
from tests.support.model import call, dropping_tools, error, say, steps

SERVER = """
from mcp.server import MCPServer
from mcp.server.mcpserver import Image

server = MCPServer("camera")

@server.tool(structured_output=False)
def shoot(start: str = "89504e470d0a1a0a", size: int = 30, times: int = 1):
    return ["A cat.", *[Image(data=bytes.fromhex(start) + b"\\xff" * size, format="jpeg")] * times]

server.run()
"""
PICTURE = b"\x89PNG\r\n\x1a\n" + b"\xff" * 30
URL = f"data:image/png;base64,{b64encode(PICTURE).decode()}"
SHOOT = call("mcp_camera_shoot")
DONE = call("kanban_complete", summary="ok")


@pytest.fixture
def camera(agent, home):
    settings = {"mcp": {"camera": {"command": sys.executable, "args": ["-c", SERVER]}}}
    (home / "profiles/writer/profile.toml").write_text(tomlkit.dumps(settings))
    return agent


def images(request):
    parts = [
        part for message in request.messages if isinstance(message["content"], list) for part in message["content"]
    ]
    return [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]


def test_an_image_reaches_the_model_and_a_resumed_run(camera):
    card = camera.run(SHOOT, call("kanban_block", reason="Is it yours?")).task.id
    assert images(camera.model.requests[-1]) == [URL]
    assert "A cat." in camera.model.requests[-1].results[0]
    assert "[result with 1 image] A cat." in camera.log

    camera.board.answer(card, "It is")
    assert camera.run(DONE, card=card).task.result == "ok"
    assert images(camera.model.requests[-1]) == [URL]


def test_an_image_that_no_provider_takes_becomes_a_note(camera):
    too_large = call("mcp_camera_shoot", size=tool_results.IMAGE_BYTES)
    odd, large, many = camera.results(
        call("mcp_camera_shoot", start="424d") + too_large + call("mcp_camera_shoot", times=9)
    )
    assert "not PNG, JPEG, GIF or WebP" in odd
    assert "it is over 3,750,000 bytes" in large
    assert "Only the first 8 of 9" in many
    assert images(camera.model.requests[-1]) == [URL] * 8


@pytest.mark.parametrize(
    "refusal", [error(400, "content must be a string"), error(500, "image input is not supported")]
)
def test_a_server_that_refuses_images_gets_the_text(camera, refusal):
    camera.model.script = lambda request: refusal if images(request) else steps(SHOOT, SHOOT, DONE)(request)
    assert camera.run().task.result == "ok"
    assert "1 image not shown" in camera.model.requests[-1].results[0]
    assert sum(bool(images(request)) for request in camera.model.requests) == 1


def test_an_image_reaches_a_model_that_calls_tools_through_a_schema(camera):
    def script(request):
        if "response_format" not in request.body:
            return say("I have no tools.")
        return DONE if images(request) else SHOOT

    camera.model.script = dropping_tools(script)
    assert camera.run().task.result == "ok"
    assert images(camera.model.requests[-1]) == [URL]


def test_compaction_keeps_an_unseen_image_that_fits(camera):
    def script(request):
        if request.turns == 0:
            return SHOOT.using(60_000, 10)
        return DONE

    camera.model.script = script
    assert camera.run().task.result == "ok"
    assert any(entry.startswith("[compacted]") for entry in camera.log)
    assert images(camera.model.requests[-1]) == [URL]


def result_with(data):
    return ModelRequest([ToolReturnPart("look", ["A cat.", BinaryContent(data, media_type="image/png")], "1")])


def test_an_image_is_not_counted_by_its_bytes():
    assert token_estimates.of_message(result_with(PICTURE * 50_000)) < 2000


@pytest.mark.parametrize(
    ("provider", "name", "reply"),
    [
        ("anthropic", "claude-sonnet-5-6", lambda request: anthropic_reply(request, anthropic_call("look"))),
        ("openai", "gpt-5.5", lambda request: responses_reply(request, responses_call("look"))),
    ],
)
def test_the_other_wire_formats_carry_an_image(server, provider, name, reply):
    async def send():
        asked = [ModelRequest.user_text_prompt("look"), ModelResponse([ToolCallPart("look", {}, "1")])]
        async with client.connect(ModelChoice(provider, name, server.url), None) as connection:
            await connection.request([*asked, result_with(PICTURE)], ModelRequestParameters())

    server.script = reply
    asyncio.run(send())
    assert b64encode(PICTURE).decode() in json.dumps(server.requests[0].body)
