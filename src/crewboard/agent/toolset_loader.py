"""Loading toolsets by name, and connecting them for a run."""

from collections.abc import Iterable
from typing import NamedTuple

from crewboard.agent.job import Job
from crewboard.agent.tools import Tool, Toolset
from crewboard.domain.errors import Conflict
from crewboard.profiles.profile import TOOLSET_GROUP
from crewboard.settings.extensions import Group

TOOLSETS = Group(TOOLSET_GROUP, Toolset, "toolset")


class Kit(NamedTuple):
    """What a run's toolsets give it."""

    tools: dict[str, Tool]
    briefings: list[str]


def load(names: Iterable[str]) -> dict[str, Tool]:
    """Return the tools that these toolsets give to every run."""
    return {tool.definition.name: tool for name in names for tool in TOOLSETS.get(name).tools}


async def equip(job: Job, names: Iterable[str]) -> Kit:
    """Connect these toolsets for one run, and return their tools and briefings."""
    kit = Kit({}, [])
    for name in names:
        toolset = TOOLSETS.get(name)
        connected = await toolset.connect(job)
        tools = {tool.definition.name: tool for tool in (*toolset.tools, *connected)}
        for unusable in toolset.withheld(job):
            del tools[unusable]
        if taken := sorted(tools.keys() & kit.tools.keys()):
            raise Conflict(f'The toolset "{name}" has a tool {taken[0]}, as has another of this profile. Remove one.')
        kit.tools.update(tools)
        if briefing := toolset.briefing(job):
            kit.briefings.append(briefing)
    return kit
