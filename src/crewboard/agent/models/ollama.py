"""Asking a local Ollama how large a window it serves a model with, which is often far below the model's own."""

from contextlib import suppress

import httpx2

from crewboard.agent.models.meter import Meter


async def window(address: str, model: str, http: Meter) -> int | None:
    """Return the tokens, or None if the server does not say. It knows them only while the model is loaded."""
    names = (model.lower(), f"{model.lower()}:latest")
    with suppress(httpx2.HTTPError, ValueError, LookupError, TypeError):
        reply = await http.get_uncounted(address.removesuffix("/v1") + "/api/ps", seconds=15)
        for loaded in reply.json()["models"]:
            if loaded["name"].lower() in names:
                return int(loaded["context_length"])
    return None
