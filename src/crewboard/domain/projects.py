"""A project: a repository, and how work on it is set up, checked, reviewed and landed."""

from dataclasses import dataclass, field
from enum import StrEnum, auto


class Land(StrEnum):
    """Where a project's finished work goes."""

    BRANCH = auto()  # it stays on the card's branch
    MERGE = auto()  # the merge queue puts it on the base branch


@dataclass(slots=True)
class Project:
    """A project. A field's name is its column and its JSON key."""

    name: str
    repository: str  # its top folder, on `host`
    base: str  # the branch that cards start from and land on
    host: str
    setup: str | None = None  # a shell command that makes a fresh checkout ready to work in
    verify: str | None = None  # the check
    copies: list[str] = field(default_factory=list)  # untracked files of the repository that each checkout gets
    reviewer: str | None = None
    land: Land = Land.BRANCH
    push: bool = False  # whether the base that counts is the remote's
    created_at: float = 0
    terminal_hosts: list[str] = field(default_factory=list)  # the only hosts that its commands reach, if any
