"""A home's workers and profiles as the gate needs to see them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import gate, outages, runs, tasks
from crewboard.board.connection import Tx
from crewboard.board.gate import Capacity
from crewboard.domain.errors import CrewboardError, Invalid
from crewboard.domain.records import Task
from crewboard.domain.states import WorkspaceKind
from crewboard.processes.locks import dispatcher_of
from crewboard.profiles import models, profile, routes
from crewboard.profiles.models import ModelChoice
from crewboard.profiles.routes import Route
from crewboard.settings import config, disk_space, secrets
from crewboard.settings.config import Settings
from crewboard.settings.home import Home


class ProfileCache:
    """Profiles and their models, each read once. Make a new one to see changes."""

    def __init__(self, home: Home, settings: Settings, variables: Mapping[str, str]) -> None:
        self._home, self._settings, self._variables = home, settings, variables
        self.profile = cache(lambda board, name: profile.load(home, name, board))

    def model(self, board: str, name: str, card_model: str | None) -> ModelChoice | None:
        role = self.profile(board, name)
        if not role.is_agent:
            return None
        choice = models.choose(card_model, role, self._settings)
        if choice.key_env and not self._variables.get(choice.key_env):
            raise Invalid(f"{choice} needs a key. Run `kanban setup`, or `kanban config set {choice.key_env} KEY`.")
        return choice

    def routes(self, board: str, name: str, card_model: str | None) -> list[Route]:
        model = self.model(board, name, card_model)
        return routes.of(self.profile(board, name), model, self._settings, self._variables) if model else []

    def crew(self, slots: int | None) -> Capacity:
        subjects = cache(lambda *card: [route.subjects for route in self.routes(*card)])
        crew = Capacity(slots, lambda board, name: self.profile(board, name).max_workers, self.model, subjects)
        crew.disk_shortage = cache(self.disk_shortage)
        return crew

    def disk_shortage(self, folder: str | None = None) -> str | None:
        return disk_space.shortage(Path(folder or self._home.path), self._settings)


def count_pauses(crew: Capacity, tx: Tx) -> None:
    for subject, outage in outages.current(tx).items():
        if subject not in crew.pauses or crew.pauses[subject].until < outage.until:
            crew.pauses[subject] = outage


def count_in(crew: Capacity, tx: Tx) -> None:
    count_pauses(crew, tx)
    live = runs.live(tx)
    for run, task in zip(live, tasks.several(tx, [run.task_id for run in live]), strict=True):
        crew.add(task, run.profile, run.host)


def outline(variables: Iterable[tuple[str, str]]) -> dict[str, str]:
    """What a dispatcher makes known of its environment: the settings in it, and fingerprints of the rest."""
    return {
        name: value if name in config.OVERRIDES else secrets.fingerprint(value) for name, value in variables if value
    }


def as_dispatcher(session: Session) -> tuple[Settings, Mapping[str, str]]:
    """The running dispatcher's settings and variables, or else this process's. Its own keys are fingerprints."""
    dispatcher = dispatcher_of(session.home, session.board) or {}
    if "variables" not in dispatcher:
        return session.settings, session.current.variables
    variables = {**dispatcher["variables"], **secrets.stored(session.home)}
    return config.load(session.home, variables), variables


def survey(session: Session) -> Capacity:
    """The crew as the running dispatcher sees it, so that `why` gives the dispatcher's own reason."""
    dispatcher = dispatcher_of(session.home, session.board)
    if session.in_fleet:
        from crewboard.board.hosts import known
        from crewboard.services.fleet_capacity import joint_crew

        here = ProfileCache(session.home, *as_dispatcher(session)).crew(None)
        with session.read() as tx:
            crew = joint_crew(known(tx), here, session.home.host)
        return count_everywhere(crew, session)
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
    for board in [session.board] if session.actor.is_run else session.catalog.names():
        # A board that cannot be opened has no workers to count, and says so when it is used.
        with suppress(CrewboardError), session.on(board) as other, other.read() as tx:
            count_in(crew, tx)
    return crew


def folder_wait(session: Session, task: Task) -> gate.Wait | None:
    """For a card that is taken by hand, which needs no slot or profile but must have its folder to itself."""
    if task.workspace_kind is not WorkspaceKind.DIR:
        return None
    present = ProfileCache(session.home, session.settings, {}).crew(None)
    present.host = session.home.host if session.in_fleet else None
    return gate.folder_wait(task, count_everywhere(present, session))
