"""The capacity that several hosts make up together."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from crewboard.board import outages
from crewboard.board.capacity import Capacity
from crewboard.board.hosts import Host, HostProfile
from crewboard.domain.errors import Conflict, CrewboardError, Invalid, NotFound
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.profiles import models


class FleetCapacity(Capacity):
    """The live hosts as one. While none is up, `here` answers for the profiles that this home has."""

    def __init__(self, known: list[Host], here: Capacity, own_host: str) -> None:
        self._known = known
        self._live = [host for host in known if host.state == "up"]
        self._here = here
        self._own_host = own_host
        self._only: str | None = None  # the host that a task is tied to
        super().__init__(sum(host.slots for host in self._live) or None)

    def cap(self, board: str, profile: str) -> int | None:
        if hosts := self._hosts_with(profile):
            caps = [host.roles[profile].max_workers for host in hosts]
            return min(filter(None, caps), default=None)
        absent = [(host.name, host.state) for host in self._known if profile in host.roles]
        if not self._live and not absent:
            return self._here.cap(board, profile)
        if absent:
            raise NotFound(Reason(Code.NO_LIVE_HOST, profile=profile, hosts=absent))
        raise NotFound(Reason(Code.NO_HOST, profile=profile))

    def check_model(self, board: str, profile: str, task_model: str | None) -> None:
        if not self._hosts_with(profile):
            self._here.check_model(board, profile, task_model)
            return
        offers = self._offers(board, profile, task_model)
        able = [host for host, offer in offers if not offer.trouble]
        if offers and not able:
            host, offer = offers[0]
            error = Invalid if task_model else Conflict
            raise error(Reason(Code.HOST_TROUBLE, host=host.name, error=offer.trouble))
        if able and all(self.by_host[host.name] >= host.slots for host in able):
            raise Conflict(Reason(Code.HOSTS_FULL, hosts=[host.name for host in able]))

    def routes(self, board: str, profile: str, task_model: str | None) -> Sequence[outages.Subjects]:
        if not self._live:
            return self._here.routes(board, profile, task_model)
        found: list[outages.Subjects] = []
        for _, offer in self._offers(board, profile, task_model):
            if not offer.trouble:
                found += offer.routes or [[]]  # a host with no known route gets one that nothing pauses
        return found

    def can_run_on(self, host: str, profile: str) -> bool:
        return not self._live or any(one.name == host for one in self._hosts_with(profile))

    def disk_shortage(self, folder: str | None) -> Reason | None:
        """Return None, since each host reports its own shortage as its profiles' trouble."""
        return None

    def for_card(self, task: Task) -> Capacity:
        if not task.host or not self._live or self._only:
            return self
        part = copy(self)
        part._only = task.host
        return part

    def _hosts_with(self, profile: str) -> list[Host]:
        return [host for host in self._live if profile in host.roles]

    def _offers(self, board: str, profile: str, task_model: str | None) -> list[tuple[Host, HostProfile]]:
        """Return what each host that could take the task offers for it."""
        hosts = [host for host in self._hosts_with(profile) if self._only in (None, host.name)]
        return [(host, self._offer(host, board, profile, task_model)) for host in hosts]

    def _offer(self, host: Host, board: str, profile: str, task_model: str | None) -> HostProfile:
        offer = host.roles[profile]
        if not task_model:
            return offer
        if host.name != self._own_host:
            return _for_provider(offer, task_model)
        try:
            routes = self._here.routes(board, profile, task_model)
        except CrewboardError as error:
            return replace(offer, trouble=str(error), routes=[])
        return replace(offer, trouble=None, routes=[list(route) for route in routes])


def _for_provider(offer: HostProfile, task_model: str) -> HostProfile:
    """Return another host's offer for a task's own model, of which it knows only the provider."""
    stand_in = models.any_of_provider(task_model)
    trouble = offer.provider_troubles.get(stand_in)
    routes = offer.provider_routes.get(stand_in, [])
    return replace(offer, trouble=trouble and trouble.replace(stand_in, task_model), routes=routes)
