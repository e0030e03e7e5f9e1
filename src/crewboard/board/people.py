"""The people of a home, and how much each has added to limits today. They are in the home's database."""

from collections.abc import Iterable

from crewboard.board import credentials
from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table
from crewboard.domain import clock
from crewboard.domain.errors import NotFound, phrase, suggestion
from crewboard.domain.people import Person

PEOPLE = Table("people", Person)


def everyone(tx: Tx) -> list[Person]:
    return PEOPLE.select(tx, "ORDER BY name")


def named(tx: Tx, name: str) -> Person | None:
    return PEOPLE.first(tx, "WHERE name = ?", name.strip().lower())


def find(tx: Tx, name: str) -> Person:
    """Return the person of this name, or raise."""
    person = named(tx, name)
    if not person:
        hint = suggestion(name, [one.name for one in everyone(tx)])
        raise NotFound(
            phrase('There is no person "{name}".{hint} `kanban users` lists them.', name=name[:60], hint=hint)
        )
    return person


def remove(tx: Tx, person: Person) -> None:
    tx.rows("DELETE FROM people WHERE id = ?", person.id)
    credentials.end_all_of(tx, person.name)


def keep_access(tx: Tx, present: Iterable[Person]) -> None:
    """Give restored people the access that the home has for them now."""
    for person in present:
        if restored := named(tx, person.name):
            rights = {name: getattr(person, name) for name in ("access", "boards", "tenants", "daily_usd")}
            PEOPLE.update(tx, restored, **rights)


def lifted_today(tx: Tx, person: Person) -> float:
    """Return the dollars that the person has added to limits on this UTC day."""
    sql = "SELECT lifted_usd FROM people WHERE id = ? AND lifted_day = ?"
    return float(tx.value(sql, person.id, clock.day(tx.now)) or 0)


def count_lift(tx: Tx, person: Person, usd: float) -> None:
    total = lifted_today(tx, person) + usd
    tx.rows("UPDATE people SET lifted_day = ?, lifted_usd = ? WHERE id = ?", clock.day(tx.now), total, person.id)
