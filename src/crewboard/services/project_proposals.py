"""Proposing a project's set-up and check from the files of its base commit, by `project_recipes.toml`."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from crewboard.domain.projects import Project
from crewboard.domain.records import Json
from crewboard.workspaces.git.commands import Git


class Proposal(NamedTuple):
    setup: str = ""
    check: str = ""


def propose(project: Project) -> Proposal:
    """Return the commands of the first recipe that fits. One that cannot be told is empty."""
    git = Git(Path(project.repository))

    @cache
    def content(name: str) -> str | None:
        code, text = git.run("cat-file", "blob", f"refs/heads/{project.base}:{name}", allow=[128])
        return None if code else text.removeprefix("\ufeff")

    def holds(name: str, pattern: str) -> bool:
        text = content(name)
        return text is not None and bool(re.search(pattern, text, re.MULTILINE))

    def fitting(entries: list[Json]) -> list[Json]:
        return [one for one in entries if all(holds(*condition) for condition in one.get("when", {}).items())]

    text = files("crewboard.services").joinpath("project_recipes.toml").read_text("utf-8")
    recipes = fitting(tomllib.loads(text)["recipe"])
    if not recipes:
        return Proposal()
    setup = " && ".join(step["run"] for step in fitting(recipes[0]["setup"]))
    checks = fitting(recipes[0]["checks"])
    return Proposal(setup, checks[0]["run"] if checks else "")
