"""The hosts that work a shared board. Each dispatcher writes its own row, on every board that it serves."""

import json
from dataclasses import dataclass, field

from crewboard.board.connection import Tx
from crewboard.board.row_mapping import stored

PULSE = 3  # seconds between a host's signs of life
_MISSED = 4


@dataclass(eq=False, repr=False)
class HostProfile:
    """What a host makes known of one of its profiles."""

    description: str
    runs: str  # its model, "command" or "acp"
    max_workers: int | None
    trouble: str | None  # why it cannot take a task, such as a missing key
    routes: list[list[str]]
    # The same two for a task that names its own model, by that model's provider.
    provider_troubles: dict[str, str] = field(default_factory=dict)
    provider_routes: dict[str, list[list[str]]] = field(default_factory=dict)
    runs_code: bool = False


@dataclass(eq=False, repr=False)
class Host:
    """A home whose dispatcher takes tasks from this board."""

    name: str
    state: str  # "up", "draining" or "down"
    slots: int
    files: str | None  # the identity of its shared file store
    seen_at: float = 0
    roles: dict[str, HostProfile] = field(default_factory=dict)


def register(tx: Tx, host: Host) -> None:
    tx.rows(
        """INSERT INTO hosts (name, state, slots, files, seen_at, roles) VALUES (?, ?, ?, ?, ?, ?)
           ON CONFLICT (name) DO UPDATE SET state = excluded.state, slots = excluded.slots, files = excluded.files,
               seen_at = excluded.seen_at, roles = excluded.roles""",
        *(host.name, host.state, host.slots, host.files, host.seen_at or tx.now, stored(host.roles)),
    )


def known(tx: Tx) -> list[Host]:
    found = [Host(*row) for row in tx.rows("SELECT name, state, slots, files, seen_at, roles FROM hosts ORDER BY name")]
    for host in found:
        host.roles = {name: HostProfile(**offer) for name, offer in json.loads(str(host.roles)).items()}
        if tx.now - host.seen_at > PULSE * _MISSED:
            host.state = "down"
    return found


def last_pulse(tx: Tx, name: str) -> float | None:
    """Return the host's last pulse, or None if it is unknown or said that it was stopping."""
    at: float | None = tx.value("SELECT seen_at FROM hosts WHERE name = ? AND state <> 'down'", name)
    return at


def forget(tx: Tx, name: str) -> None:
    tx.rows("DELETE FROM hosts WHERE name = ?", name)
