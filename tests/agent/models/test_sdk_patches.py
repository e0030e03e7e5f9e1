"""A patched model must send what the library's own would."""

import httpx2
import pytest
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from crewboard.agent import steps, toolset_loader
from crewboard.agent.models import sdks
from crewboard.profiles.profile import DEFAULT_TOOLSETS
from crewboard.settings import providers


def built(provider):
    endpoint = sdks.Endpoint(provider.name, "maker/model", "http://model.invalid", "key", httpx2.AsyncClient())
    return sdks.build(provider, endpoint)


@pytest.mark.parametrize("name", [providers.COMPATIBLE.name, "openai", "deepseek", "openrouter", "ollama"])
def test_tools_are_sent_in_each_providers_own_dialect(name):
    offer = steps.offering(toolset_loader.load(DEFAULT_TOOLSETS))
    built(providers.COMPATIBLE).customize_request_parameters(offer)
    model = built(providers.get(name))

    assert model.customize_request_parameters(offer) == type(model).customize_request_parameters(model, offer)


def test_a_tool_is_translated_again_only_when_it_changes():
    def sent(field):
        schema = {"type": "object", "properties": {field: {"type": "string"}}}
        offer = ModelRequestParameters(function_tools=[ToolDefinition(name="look", parameters_json_schema=schema)])
        return built(providers.COMPATIBLE).customize_request_parameters(offer).function_tools[0]

    assert sent("path") is sent("path")
    assert list(sent("url").parameters_json_schema["properties"]) == ["url"]
