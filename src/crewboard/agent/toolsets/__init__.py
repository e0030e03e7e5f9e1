"""Toolsets, loaded by name. Each is a module here, and may define:

- `TOOLS`, a list;
- `briefing(job) -> str`, added to the instructions;
- `async connect(job) -> list[Tool]`, for tools that are known only at run time.

The process that workers are forked from imports them all, so each imports its heavy libraries on first use.
"""

from collections.abc import Iterable
from importlib import import_module
from typing import NamedTuple

from crewboard.agent.job import Job
from crewboard.agent.tools import Tool


class Kit(NamedTuple):
    tools: dict[str, Tool]
    briefings: list[str]


def load(names: Iterable[str]) -> dict[str, Tool]:
    modules = (import_module(f"{__name__}.{name}") for name in names)
    return {tool.definition.name: tool for module in modules for tool in getattr(module, "TOOLS", ())}


async def equip(job: Job, names: Iterable[str]) -> Kit:
    kit = Kit({}, [])
    for name in names:
        module = import_module(f"{__name__}.{name}")
        connected = await module.connect(job) if hasattr(module, "connect") else []
        kit.tools.update(load([name]) | {tool.definition.name: tool for tool in connected})
        if hasattr(module, "briefing") and (text := module.briefing(job)):
            kit.briefings.append(text)
    return kit
