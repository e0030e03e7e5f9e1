"""A person who shares a home with its owner."""

from dataclasses import dataclass

from crewboard.domain.kinds import Access


@dataclass
class Person:
    """Empty `boards` or `tenants` mean all of them. `daily_usd` is how much a member may add to limits in a day."""

    id: int
    name: str
    access: Access
    boards: list[str]
    tenants: list[str]
    daily_usd: float
    created_at: float
