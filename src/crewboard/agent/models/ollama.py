"""Asking a local Ollama how large a window it serves a model with, which is often far below the model's own."""

import ssl
from contextlib import suppress

import httpx2


async def window(address: str, model: str, tls: ssl.SSLContext) -> int | None:
    """Return the tokens, or None if the server does not say. It knows them only while the model is loaded."""
    names = (model.lower(), f"{model.lower()}:latest")
    with suppress(httpx2.HTTPError, ValueError, LookupError, TypeError):
        async with httpx2.AsyncClient(verify=tls, timeout=15) as http:
            reply = await http.get(address.removesuffix("/v1") + "/api/ps")
        for loaded in reply.json()["models"]:
            if loaded["name"].lower() in names:
                return int(loaded["context_length"])
    return None
