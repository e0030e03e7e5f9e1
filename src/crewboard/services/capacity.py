"""A home's workers and profiles as the gate needs to see them."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import gate, outages, runs, tasks
from crewboard.board.capacity import Capacity
from crewboard.board.connection import Tx
from crewboard.domain.errors import CrewboardError, Invalid
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.states import WorkspaceKind
from crewboard.domain.text import phrase
from crewboard.processes.locks import dispatcher_of
from crewboard.profiles import models, profile, routes
from crewboard.profiles.models import ModelChoice
from crewboard.profiles.profile import Profile
from crewboard.profiles.routes import Route
from crewboard.settings import config, disk_space, masks, secrets
from crewboard.settings.config import Settings
from crewboard.settings.home import Home


class ProfileCache:
    """Profiles and their models, each read once. Make a new one to see changes."""

    def __init__(self, home: Home, settings: Settings, variables: Mapping[str, str]) -> None:
        self._home = home
        self._settings = settings
        self._variables = variables
        self._profiles: dict[tuple[str, str], Profile] = {}
        self._routes: dict[tuple[str, str, str | None], list[Route]] = {}
        self._shortages: dict[str | None, Reason | None] = {}

    def profile(self, board: str, name: str) -> Profile:
        if (board, name) not in self._profiles:
            self._profiles[board, name] = profile.load(self._home, name, board)
        return self._profiles[board, name]

    def model(self, board: str, name: str, task_model: str | None) -> ModelChoice | None:
        """Return the model that the task would run on, or None for a profile that runs a program."""
        found = self.profile(board, name)
        if not found.is_agent:
            return None
        choice = models.choose(task_model, found, self._settings)
        if choice.key_env and not self._variables.get(choice.key_env):
            raise Invalid(
                phrase(
                    "{model} needs a key. Run `kanban setup`, or `kanban config set {variable} KEY`.",
                    model=str(choice),
                    variable=choice.key_env,
                )
            )
        return choice

    def routes(self, board: str, name: str, task_model: str | None) -> list[Route]:
        key = (board, name, task_model)
        if key not in self._routes:
            model = self.model(board, name, task_model)
            if not model:
                return []
            self._routes[key] = routes.of(self.profile(board, name), model, self._settings, self._variables)
        return self._routes[key]

    def disk_shortage(self, folder: str | None = None) -> Reason | None:
        if folder not in self._shortages:
            self._shortages[folder] = disk_space.shortage(Path(folder or self._home.path), self._settings)
        return self._shortages[folder]

    @property
    def has_met_a_full_disk(self) -> bool:
        return any(self._shortages.values())

    def crew(self, slots: int | None) -> "LocalCapacity":
        """Return the capacity of this many workers with these profiles, with nothing counted yet."""
        return LocalCapacity(self, slots)


class LocalCapacity(Capacity):
    """The workers and profiles of this host."""

    def __init__(self, profiles: ProfileCache, slots: int | None) -> None:
        super().__init__(slots)
        self.profiles = profiles

    def cap(self, board: str, profile: str) -> int | None:
        return self.profiles.profile(board, profile).max_workers

    def check_model(self, board: str, profile: str, task_model: str | None) -> None:
        self.profiles.model(board, profile, task_model)

    def routes(self, board: str, profile: str, task_model: str | None) -> Sequence[outages.Subjects]:
        return [route.subjects for route in self.profiles.routes(board, profile, task_model)]

    def can_run_on(self, host: str, profile: str) -> bool:
        return self.host in (None, host)

    def disk_shortage(self, folder: str | None) -> Reason | None:
        return self.profiles.disk_shortage(folder)


def count_pauses(crew: Capacity, tx: Tx) -> None:
    """Add a board's paused providers and keys to the capacity."""
    for subject, outage in outages.current(tx).items():
        if subject not in crew.pauses or crew.pauses[subject].until < outage.until:
            crew.pauses[subject] = outage


def count_in(crew: Capacity, tx: Tx) -> None:
    """Add a board's pauses and live runs to the capacity."""
    count_pauses(crew, tx)
    live = runs.live(tx)
    for run, task in zip(live, tasks.several(tx, [run.task_id for run in live]), strict=True):
        crew.add(task, run.profile, run.host)


def outline(variables: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return what a dispatcher makes known of its environment: the settings in it, and fingerprints of the rest."""
    return {name: value if name in config.OVERRIDES else masks.fingerprint(value) for name, value in variables if value}


def as_dispatcher(session: Session) -> tuple[Settings, Mapping[str, str]]:
    """Return the running dispatcher's settings and variables, or else this process's. Its own keys are fingerprints."""
    dispatcher = dispatcher_of(session.home, session.board) or {}
    if "variables" not in dispatcher:
        return session.settings, session.current.variables
    variables = secrets.over(dispatcher["variables"], secrets.stored(session.home))
    return config.load(session.home, variables), variables


def survey(session: Session) -> Capacity:
    """Return the capacity as the running dispatcher sees it, so that `why` gives the dispatcher's own reason."""
    dispatcher = dispatcher_of(session.home, session.board)
    if session.in_fleet:
        from crewboard.board.hosts import known
        from crewboard.services.fleet_capacity import FleetCapacity

        here = ProfileCache(session.home, *as_dispatcher(session)).crew(None)
        with session.read() as tx:
            fleet = FleetCapacity(known(tx), here, session.home.host)
        return count_everywhere(fleet, session)
    if not dispatcher or "variables" not in dispatcher:
        crew = ProfileCache(session.home, session.settings, session.current.variables).crew(None)
        with session.read() as tx:
            count_pauses(crew, tx)
        return crew
    settings, variables = as_dispatcher(session)
    draining = dispatcher["every_board"] and session.home.drained.exists()
    slots = 0 if draining else dispatcher["max_workers"] or settings.max_workers
    crew = ProfileCache(session.home, settings, variables).crew(slots)
    return count_everywhere(crew, session)


def count_everywhere(crew: Capacity, session: Session) -> Capacity:
    with session.unrestricted():
        for board in [session.board] if session.actor.is_run else session.catalog.names():
            # A board that cannot be opened has no workers to count, and says so when it is used.
            with suppress(CrewboardError), session.on(board) as other, other.read() as tx:
                count_in(crew, tx)
    return crew


def folder_wait(session: Session, task: Task) -> gate.Wait | None:
    """Return why a task cannot be claimed by hand. It needs no slot or profile, but must have its folder to itself."""
    if task.workspace_kind is not WorkspaceKind.DIR:
        return None
    present = ProfileCache(session.home, session.settings, {}).crew(None)
    present.host = session.home.host if session.in_fleet else None
    return gate.folder_wait(task, count_everywhere(present, session))
