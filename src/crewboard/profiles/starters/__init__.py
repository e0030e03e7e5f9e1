"""The starter crew. Each folder here is the template of one profile."""

from pathlib import Path
from typing import Any

from crewboard.domain.records import ORCHESTRATOR as ORCHESTRATOR
from crewboard.profiles.profile import SETTINGS_FILE, SOUL_FILE, Profile
from crewboard.settings.config_files import read_text, read_toml

SPECIFIER = "specifier"
NAMES = (ORCHESTRATOR, "researcher", "writer", "coder", "reviewer", SPECIFIER)


def template(name: str) -> tuple[dict[str, Any], str]:
    """Return a starter's settings and instructions. A name that is no starter's has none."""
    if name not in NAMES:
        return {}, ""
    folder = Path(__file__).with_name(name)
    return read_toml(folder / SETTINGS_FILE, Profile), read_text(folder / SOUL_FILE)
