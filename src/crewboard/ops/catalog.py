"""Every verb. Importing a module registers its verbs."""

from crewboard.ops import boards, cards, configuration, files, following, graphs, reading, roles, steering, verdicts
from crewboard.ops.verbs import VERBS

__all__ = [
    "VERBS",
    "boards",
    "cards",
    "configuration",
    "files",
    "following",
    "graphs",
    "reading",
    "roles",
    "steering",
    "verdicts",
]
