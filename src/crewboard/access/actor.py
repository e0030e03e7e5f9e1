"""Who is acting, and through which surface."""

import os
from enum import StrEnum, auto
from typing import TYPE_CHECKING, NamedTuple, Self

if TYPE_CHECKING:
    from crewboard.domain.people import Access, Person


class ActorKind(StrEnum):
    PERSON = auto()
    RUN = auto()
    SCHEDULE = auto()
    BOARD = auto()  # one of the board's own processes, such as the dispatcher


class Surface(StrEnum):
    TERMINAL = auto()
    PYTHON = auto()
    HTTP = auto()  # the API and the dashboard
    CHAT = auto()
    MCP = auto()
    TOOL = auto()  # an agent's tools
    INTERNAL = auto()  # the board's own processes


class Actor(NamedTuple):
    """Who makes a call. A run signs as its profile, which `Session.actor_name` looks up."""

    kind: ActorKind
    name: str
    surface: Surface
    run_id: int | None = None
    tenant: str | None = None  # of a person in a chat that is tied to one; other work does not exist for them
    access: "Access | None" = None  # of one of the home's people. Its owner has none, and may do everything
    boards: tuple[str, ...] = ()  # if there are any, other boards do not exist for the actor
    tenants: tuple[str, ...] = ()  # if there are any, other work does not exist for the actor
    commands: tuple[str, ...] = ()  # if there are any, the actor's token may call no other verb

    @classmethod
    def person(cls, surface: Surface, name: str | None = None) -> Self:
        """Return the home's owner: by default, under the name of this process's user."""
        return cls(ActorKind.PERSON, name or os.environ.get("USER") or "user", surface)

    @classmethod
    def of(cls, person: "Person", surface: Surface) -> Self:
        """Return one of the home's people, with their access and what they are held to."""
        boards, tenants = tuple(person.boards), tuple(person.tenants)
        return cls(ActorKind.PERSON, person.name, surface, access=person.access, boards=boards, tenants=tenants)

    @classmethod
    def run(cls, run_id: int, surface: Surface = Surface.TOOL) -> Self:
        return cls(ActorKind.RUN, f"run {run_id}", surface, run_id)

    @classmethod
    def schedule(cls, name: str) -> Self:
        return cls(ActorKind.SCHEDULE, f"schedule {name}", Surface.INTERNAL)

    @classmethod
    def board(cls, process: str) -> Self:
        return cls(ActorKind.BOARD, process, Surface.INTERNAL)

    def through(self, surface: Surface) -> Self:
        """Return the same actor on another surface."""
        return self._replace(surface=surface)

    def sees(self, tenant: str | None) -> bool:
        """Return whether a chat's tie lets the actor see this tenant's work. A run is bound by its own task instead."""
        return self.tenant in (None, tenant)

    @property
    def is_person(self) -> bool:
        return self.kind is ActorKind.PERSON

    @property
    def is_owner(self) -> bool:
        return self.is_person and not self.access

    @property
    def is_run(self) -> bool:
        return self.kind is ActorKind.RUN

    @property
    def is_remote(self) -> bool:
        """Whether the actor is somewhere else, so that this process's folder means nothing to them."""
        return self.surface in (Surface.HTTP, Surface.CHAT)
