"""Asking a server which models it has."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from crewboard.agent.models import client
from crewboard.profiles.models import ModelChoice

_SECONDS = 15


def names(choice: ModelChoice, api_key: str | None, variables: Mapping[str, str]) -> list[str]:
    """Return the models at the choice's server, or none if it does not say. Many have no such list."""

    async def ask() -> list[str]:
        async with client.connect(choice, api_key, seconds=_SECONDS, variables=variables) as connection:
            model: Any = connection.model
            with suppress(Exception):  # each SDK has its own errors, and the trial that follows explains them
                page = await model.client.models.list()
                return sorted(listed.id.removeprefix("models/") for listed in page.data)  # Gemini's prefix
        return []

    return asyncio.run(ask())
