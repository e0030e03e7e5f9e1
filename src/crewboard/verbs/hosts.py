"""Verbs about the hosts that share a database."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from crewboard.access.session import Session
from crewboard.board import hosts, runs
from crewboard.calls.parameters import ShortText
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, Permission, Section
from crewboard.domain import clock
from crewboard.domain.errors import Conflict, CrewboardError, NotFound, suggestion
from crewboard.processes.locks import dispatcher_of
from crewboard.profiles import profile
from crewboard.rendering.style import Cell, Style, table


@dataclass
class HostInfo:
    name: str
    state: str
    busy: int
    slots: int
    roles: list[str]
    seen_at: float | None
    is_this_host: bool


def busy(session: Session) -> Counter[str | None]:
    """Count the workers on each host, across boards."""
    counts: Counter[str | None] = Counter()
    for board in [session.board] if session.actor.is_run else session.catalog.names():
        with suppress(CrewboardError), session.on(board) as other, other.read() as tx:
            counts.update(run.host for run in runs.live(tx))
    return counts


def _render_hosts(found: Sequence[HostInfo], style: Style) -> Iterator[str]:
    def row(one: HostInfo) -> list[Cell]:
        since = f" since {clock.local(one.seen_at)}" if one.state == "down" and one.seen_at else ""
        state: Cell = (one.state + since, "good" if one.state == "up" else "warning")
        mark = "*" if one.is_this_host else ""
        return [(mark, "good"), one.name, state, f"{one.busy}/{one.slots} busy", ", ".join(one.roles)]

    return table([row(one) for one in found], style)


@verb(
    "hosts list",
    permission=Permission.READ,
    section=Section.CREW,
    aliases=["hosts ls"],
    render=_render_hosts,
    is_group_default=True,
)
def list_hosts(session: Session) -> list[HostInfo]:
    """List the hosts that work this board: who is up, how busy, and with which roles."""
    own = session.home.host
    working = busy(session)
    with session.read() as tx:
        found = hosts.known(tx) if session.in_fleet else []
    if found:
        return [
            HostInfo(h.name, h.state, working[h.name], h.slots, sorted(h.roles), h.seen_at, h.name == own)
            for h in found
        ]
    dispatcher = dispatcher_of(session.home, session.board)
    slots = (dispatcher or {}).get("max_workers") or session.settings.max_workers
    return [HostInfo(own, "up" if dispatcher else "down", working[own], slots, profile.names(session.home), None, True)]


@verb("hosts rm", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.CREW)
def remove_host(session: Session, name: ShortText) -> str:
    """Forget a host that is gone for good, and the roles that only it had.

    Args:
        name: The host.
    """
    states = []
    for board in session.catalog.names():  # a board may be newer than the host's last start
        with session.on(board) as other:
            states += [host.state for host in list_hosts(other) if host.name == name.strip().lower()]
    for state in states or [named(session, name).state]:
        if state != "down":
            raise Conflict(f"{name} is {state}. Stop its gateway first.")
    for board in session.catalog.names():
        with session.on(board) as other, other.write() as tx:
            hosts.forget(tx, name.strip().lower())
    return f"Forgot {name}."


def named(session: Session, name: str) -> HostInfo:
    known = {host.name: host for host in list_hosts(session)}
    host = known.get(name.strip().lower())
    if not host:
        raise NotFound(f'There is no host "{name[:60]}".{suggestion(name, known)} `kanban hosts` lists them.')
    return host
