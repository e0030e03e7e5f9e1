"""This host's capacity as its dispatcher sees it: a task also needs its fork server to be warm."""

from crewboard.dispatch.fork_servers import ForkServers, NotReady, kind_of
from crewboard.services.capacity import LocalCapacity, ProfileCache
from crewboard.settings.config import Settings


class DispatchCapacity(LocalCapacity):
    """The capacity for one round of starting tasks."""

    def __init__(self, profiles: ProfileCache, slots: int, servers: ForkServers, settings: Settings) -> None:
        super().__init__(profiles, slots)
        self._servers = servers
        self._settings = settings
        # One answer a round for each kind, or the board that is asked as warming ends would take every slot.
        self._ready: dict[str, bool] = {}

    def check_model(self, board: str, profile: str, task_model: str | None) -> None:
        model = self.profiles.model(board, profile, task_model)
        kind = kind_of(self.profiles.profile(board, profile), model, self._settings)
        if kind not in self._ready:
            server = self._servers.start(kind)
            # A broken server counts as ready, so that its tasks fail and do not wait for ever.
            self._ready[kind] = not server.warming and (not server.dead or server.broken)
        if not self._ready[kind]:
            self._servers.awaited = True
            raise NotReady("workers are warming up")
