"""A local Ollama, through its own /api/chat.

Its OpenAI-compatible route takes no window size, serves as little as 4,096 tokens, and drops what does not fit in
silence. pydantic-ai still writes each request as chat completions, and it is put into Ollama's form here.
"""

import json
from contextlib import suppress
from typing import Any, cast

import httpx2
from openai import AsyncOpenAI
from openai.types.chat import ChatCompletion
from pydantic_ai.models import Model
from pydantic_ai.models.ollama import OllamaModel
from pydantic_ai.providers.ollama import OllamaProvider

from crewboard.agent.models import sdks
from crewboard.agent.models.meter import Meter
from crewboard.domain.records import Json

USUAL_WINDOW = 32_768  # a larger one takes memory that most machines need for the model itself


def client(endpoint: sdks.Endpoint) -> Model:
    root = endpoint.address.removesuffix("/v1")
    return LocalModel(endpoint.model, sdks.openai_sdk(endpoint._replace(address=f"{root}/v1")), endpoint.http)


class LocalModel(OllamaModel):
    """A model whose requests name their window. Call `choose_window` before each."""

    def __init__(self, name: str, sdk: AsyncOpenAI, http: httpx2.AsyncClient) -> None:
        super().__init__(name, provider=OllamaProvider(openai_client=sdk), profile=sdks.OLLAMA_PROFILE)
        self._root = str(sdk.base_url).removesuffix("/v1/")
        self._http = cast(Meter, http)
        self._window = 0
        self._longest: int | None = None  # the model's own limit, once the server has said it
        self._thinks = False
        self.sees = True  # until the server says otherwise
        sdk.chat.completions.create = self._chat  # type: ignore[method-assign,assignment]

    async def choose_window(self, opening_tokens: int, wanted: int | None) -> int:
        """Set and return the window: the wanted one, or else one that the opening request fills at most half of.

        It never shrinks to suit a request, since Ollama loads the model again whenever it changes.
        """
        if self._longest is None:
            await self._describe()
        window = max(self._window, USUAL_WINDOW)
        while window < 2 * opening_tokens:
            window *= 2
        window = wanted or window
        self._window = min(window, self._longest or window)
        return self._window

    def how_to_widen(self) -> str:
        if self._window == self._longest:
            return "That is all that the model can read, so use one with a larger window."
        return "Raise the profile's context_tokens."

    async def _describe(self) -> None:
        """Learn the model's limit and abilities. If the server fails here, the request itself says why."""
        with suppress(httpx2.HTTPError, ValueError, LookupError, TypeError, AttributeError):
            url = f"{self._root}/api/show"
            headers = self.client.auth_headers
            request = self._http.build_request(
                "POST", url, json={"model": self.model_name}, headers=headers, timeout=15
            )
            shown = (await self._http.send_uncounted(request)).json()
            self._thinks = "thinking" in shown.get("capabilities", ())
            self.sees = "vision" in shown.get("capabilities", ["vision"])
            facts = shown["model_info"]
            self._longest = int(facts[f"{facts['general.architecture']}.context_length"])

    async def _chat(self, *, messages: list[Json], extra_body: Json | None = None, **given: Any) -> ChatCompletion:
        fields = extra_body or {}
        body = {
            "model": self.model_name,
            "messages": _messages(messages),
            "tools": given["tools"] or [],
            "truncate": False,  # servers that know these two refuse a prompt that they would have cut
            "shift": False,
            **self._thinking(given["reasoning_effort"]),
            **_format(given["response_format"]),
            **fields,
            "options": {**fields.get("options", {}), "num_ctx": self._window},
        }
        return await self.client.post(f"{self._root}/api/chat", cast_to=ChatCompletion, body=body)

    def _thinking(self, effort: str | None) -> Json:
        """Return the field for an effort. Only gpt-oss has grades, and a model that cannot think refuses the field."""
        if not (effort and self._thinks):
            return {}
        if "gpt-oss" not in self.model_name:
            return {"think": effort != "none"}
        grades = {"none": "low", "minimal": "low", "low": "low", "medium": "medium"}
        return {"think": grades.get(effort, "high")}


def _format(response_format: Json | None) -> Json:
    if not response_format:
        return {}
    return {"format": response_format.get("json_schema", {}).get("schema", "json")}


def _messages(messages: list[Json]) -> list[Json]:
    tool_names: dict[str, str] = {}
    converted = []
    for message in messages:
        own = {"role": message["role"], **_content(message.get("content") or "")}
        if message.get("reasoning"):
            own["thinking"] = message["reasoning"]
        for call in message.get("tool_calls", ()):
            tool_names[call["id"]] = call["function"]["name"]
            own.setdefault("tool_calls", []).append(_call(call))
        if "tool_call_id" in message:
            own["tool_call_id"] = message["tool_call_id"]
            own["tool_name"] = tool_names.get(message["tool_call_id"], "")
        converted.append(own)
    return converted


def _content(content: str | list[Json]) -> Json:
    if isinstance(content, str):
        return {"content": content}
    return {
        "content": "\n".join(part["text"] for part in content if "text" in part),
        "images": [part["image_url"]["url"].partition("base64,")[2] for part in content if "image_url" in part],
    }


def _call(call: Json) -> Json:
    """Return a call with its arguments as an object, which is all that Ollama takes."""
    arguments: Json = {}
    with suppress(ValueError, TypeError):
        arguments = {**json.loads(call["function"]["arguments"])}
    return {"id": call["id"], "function": {"name": call["function"]["name"], "arguments": arguments}}
