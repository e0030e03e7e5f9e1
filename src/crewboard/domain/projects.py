"""A project: a repository, and how work on it is set up, checked, reviewed and landed."""

from dataclasses import dataclass, field
from enum import StrEnum, auto


class Land(StrEnum):
    """Where a project's finished work goes."""

    BRANCH = auto()  # it stays on the card's branch
    MERGE = auto()  # the merge queue puts it on the base branch
    PR = auto()  # it goes into a pull request, which a person merges


class ForgeKind(StrEnum):
    GITHUB = auto()
    GITEA = auto()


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
    push: bool = False  # whether the merge queue moves the remote's base
    forge: ForgeKind | None = None  # only with pull requests or a label
    forge_url: str | None = None  # the repository's page there
    label: str | None = None  # makes an issue a card
    assignee: str | None = None  # of such a card
    created_at: float = 0
    terminal_hosts: list[str] = field(default_factory=list)  # the only hosts that its commands reach, if any

    @property
    def follows_remote(self) -> bool:
        """Whether the base that counts is the remote's."""
        return self.push or self.land is Land.PR
