"""The crew that several hosts make up together."""

from crewboard.board.gate import Crew
from crewboard.board.hosts import Host, Offer
from crewboard.domain.errors import Conflict, NotFound


def joint_crew(known: list[Host], here: Crew) -> Crew:
    """The live hosts as one crew. While none is up, `here` answers for the profiles that this home has."""
    live = [host for host in known if host.state == "up"]

    def offers(name: str) -> list[tuple[Host, Offer]]:
        return [(host, host.roles[name]) for host in live if name in host.roles]

    def cap(board: str, name: str) -> int | None:
        if found := offers(name):
            return min(filter(None, (offer.max_workers for _, offer in found)), default=None)
        holders = [f"{host.name} is {host.state}" for host in known if name in host.roles]
        if not live and not holders:
            return here.cap(board, name)
        raise NotFound(f'no live host has the role "{name}"' + (f" ({', '.join(holders)})" if holders else ""))

    def check(board: str, name: str, card_model: str | None) -> None:
        if not (found := offers(name)):
            here.check_model(board, name, card_model)
        elif not (able := [host for host, offer in found if not offer.trouble]):
            raise Conflict(f"on {found[0][0].name}: {found[0][1].trouble}")
        elif all(crew.by_host[host.name] >= host.slots for host in able):
            raise Conflict(f"every worker slot is taken on {', '.join(host.name for host in able)}")

    def routes(board: str, name: str, card_model: str | None) -> list[list[str]]:
        return [route for _, offer in offers(name) for route in offer.routes]

    crew = Crew(sum(host.slots for host in live) or None, cap, check, routes if live else here.routes)
    crew.hosts = (lambda name: {host.name for host, _ in offers(name)}) if live else None
    return crew
