"""Who is acting, and through which surface."""

import os
from enum import StrEnum, auto
from typing import TYPE_CHECKING, NamedTuple, Self, get_args

from crewboard.domain.errors import Forbidden, Invalid, phrase
from crewboard.domain.kinds import Access

if TYPE_CHECKING:
    from crewboard.domain.people import Person

_LEVELS = get_args(Access)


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
    access: Access | None = None  # of one of the home's people. Its owner has none, and may do everything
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

    def held_to(self, tenant: str | None) -> Self:
        """Return the same actor in a chat that is tied to this tenant, if it is tied to one."""
        if not tenant:
            return self
        self.require_tenant(tenant)
        return self._replace(tenants=(tenant,))

    def has(self, access: Access) -> bool:
        """Return whether the actor has at least this access. A run is bound by its own rules instead."""
        return not self.access or _LEVELS.index(self.access) >= _LEVELS.index(access)

    def require(self, access: Access) -> None:
        if not self.has(access):
            raise Forbidden(
                phrase('That needs the access "{needed}", and yours is "{own}".', needed=access, own=self.access)
            )

    def require_own_name(self, name: str) -> None:
        """Refuse anyone but the owner who signs as someone else."""
        if self.access and name != self.name:
            raise Forbidden(phrase("What you do is recorded under your own name. Leave out --author and --created-by."))

    def sees(self, tenant: str | None) -> bool:
        """Return whether the actor may see this tenant's work. A run is bound by its own task instead."""
        return not self.tenants or tenant in self.tenants

    def require_tenant(self, tenant: str | None) -> None:
        """Refuse work for a tenant that the actor does not see."""
        if self.sees(tenant):
            return
        own = ", ".join(self.tenants)
        if not tenant:
            raise Invalid(phrase("Say which tenant it is for, with --tenant: {tenants}.", tenants=own))
        raise Forbidden(phrase("Your access here is held to {tenants}, and works for no other tenant.", tenants=own))

    def usual_board(self, board: str) -> str:
        """Return the board of a call that names none: this one, unless the actor is held to others."""
        return board if not self.boards or board in self.boards else self.boards[0]

    @property
    def tenant(self) -> str | None:
        """The tenant of the actor's new work, if they are held to exactly one."""
        return self.tenants[0] if len(self.tenants) == 1 else None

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
