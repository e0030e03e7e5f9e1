"""Holding a person to what they may add to limits in a day."""

from crewboard.access.session import Session
from crewboard.board import people
from crewboard.domain.errors import Forbidden
from crewboard.domain.text import phrase


def charge(session: Session, usd: float) -> None:
    """Count a lift against the person's daily amount, or refuse it. Call it just before the lift commits."""
    session.actor.require("member")
    with session.home_write() as tx:
        person = people.find(tx, session.actor.name)
        left = max(person.daily_usd - people.lifted_today(tx, person), 0)
        if round(usd - left, 6) > 0:
            raise Forbidden(
                phrase(
                    "That would allow {usd} more, and you may add {left} more to limits today. Ask an admin.",
                    usd=f"${usd:,.2f}",
                    left=f"${left:,.2f}",
                )
            )
        people.count_lift(tx, person, usd)
