"""Toolsets, loaded by name. Each is a module here with a list called `TOOLS`."""

from collections.abc import Iterable
from importlib import import_module

from crewboard.agent.tools import Tool


def load(names: Iterable[str]) -> dict[str, Tool]:
    return {tool.definition.name: tool for name in names for tool in import_module(f"{__name__}.{name}").TOOLS}
