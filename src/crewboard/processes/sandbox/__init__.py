"""Commands confined by the operating system. `rules` says what they reach, and each back end enforces that."""

from crewboard.processes.sandbox.back_ends import trouble, with_loopback
from crewboard.processes.sandbox.box import Sandbox
from crewboard.processes.sandbox.commands import SEAM, Launch, Result, as_text, gather, launch, output, run, started

__all__ = [
    "SEAM",
    "Launch",
    "Result",
    "Sandbox",
    "as_text",
    "gather",
    "launch",
    "output",
    "run",
    "started",
    "trouble",
    "with_loopback",
]
