"""The crew that several hosts make up together."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from crewboard.board.gate import Capacity
from crewboard.board.hosts import Host, HostProfile
from crewboard.domain.errors import Conflict, CrewboardError, Invalid, NotFound
from crewboard.profiles import models


def joint_crew(known: list[Host], here: Capacity, own: str) -> Capacity:
    """The live hosts as one crew. While none is up, `here` answers for the profiles that this home has."""
    live = [host for host in known if host.state == "up"]

    def offers(name: str) -> list[tuple[Host, HostProfile]]:
        return [(host, host.roles[name]) for host in live if name in host.roles]

    def cap(board: str, name: str) -> int | None:
        if found := offers(name):
            return min(filter(None, (offer.max_workers for _, offer in found)), default=None)
        holders = [f"{host.name} is {host.state}" for host in known if name in host.roles]
        if not live and not holders:
            return here.cap(board, name)
        raise NotFound(f'no live host has the role "{name}"' + (f" ({', '.join(holders)})" if holders else ""))

    def takers(board: str, name: str, card_model: str | None, only: str | None) -> list[tuple[Host, HostProfile]]:
        """The offers for a card. Of its own model, another host's offer knows only the provider."""
        found = [(host, offer) for host, offer in offers(name) if only in (None, host.name)]
        if card_model:
            found = [(host, _for_model(offer, card_model)) for host, offer in found]
            for offer in (offer for host, offer in found if host.name == own):
                offer.trouble = None
                try:
                    offer.routes = [list(route) for route in here.routes(board, name, card_model)]
                except CrewboardError as error:
                    offer.trouble = str(error)
        return found

    def check(board: str, name: str, card_model: str | None, only: str | None = None) -> None:
        found = takers(board, name, card_model, only)
        able = [host for host, offer in found if not offer.trouble]
        if not offers(name):
            here.check_model(board, name, card_model)
        elif found and not able:
            raise (Invalid if card_model else Conflict)(f"on {found[0][0].name}: {found[0][1].trouble}")
        elif able and all(crew.by_host[host.name] >= host.slots for host in able):
            raise Conflict(f"every worker slot is taken on {', '.join(host.name for host in able)}")

    def routes(board: str, name: str, card_model: str | None, only: str | None = None) -> list[Sequence[str]]:
        """A host with no known route gets one that nothing pauses."""
        able = (offer for _, offer in takers(board, name, card_model, only) if not offer.trouble)
        return [route for offer in able for route in offer.routes or [[]]]

    def on_host(host: str) -> Capacity:
        return replace(crew, check_model=partial(check, only=host), routes=partial(routes, only=host), on_host=None)

    crew = Capacity(sum(host.slots for host in live) or None, cap, check, routes if live else here.routes)
    if live:
        crew.hosts, crew.on_host = lambda name: {host.name for host, _ in offers(name)}, on_host
    return crew


def _for_model(offer: HostProfile, card_model: str) -> HostProfile:
    stand_in = models.any_of_provider(card_model)
    trouble = offer.provider_troubles.get(stand_in)
    routes = offer.provider_routes.get(stand_in, [])
    return replace(offer, trouble=trouble and trouble.replace(stand_in, card_model), routes=routes)
