"""The loop: reconcile, then start what may start, then sleep until something happens."""

import logging
import os
import selectors
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from crewboard.access.session import DATABASE_URL, Session
from crewboard.board import claims, default_answers, gate, outages, queue, run_ending, runs, tasks, transitions
from crewboard.board.capacity import Capacity
from crewboard.board.connection import REOPEN
from crewboard.dispatch import disk_notices, landers, scheduler
from crewboard.dispatch.approver import Approver
from crewboard.dispatch.dispatch_capacity import DispatchCapacity
from crewboard.dispatch.edit_sharer import EditSharer
from crewboard.dispatch.fork_servers import ForkServer, ForkServers, NotReady, WorkerProcess, kind_of
from crewboard.dispatch.host_registration import HostRegistration, own_name
from crewboard.dispatch.reaper import Key, Reaper
from crewboard.dispatch.traces import TraceSender
from crewboard.domain.errors import Conflict, CrewboardError
from crewboard.domain.records import Run, Task, Verdict
from crewboard.domain.states import BlockKind, Outcome
from crewboard.processes import process_trees
from crewboard.processes.locks import HomeLock, is_wanted
from crewboard.profiles import models, profile
from crewboard.profiles.profile import Profile
from crewboard.runs import finalize
from crewboard.runs.open_boards import Sessions
from crewboard.services import capacity
from crewboard.services.capacity import ProfileCache
from crewboard.settings import disk_space
from crewboard.settings.config import trace_endpoint
from crewboard.settings.home import DEFAULT_BOARD, Home
from crewboard.verbs import gc
from crewboard.workers import launch_message
from crewboard.workspaces import folders

logger = logging.getLogger(__name__)
_TICK = 3.0  # covers a lost wake-up, and files that were edited by hand
_REPLACEMENT_POLL = 0.02  # while a task waits for a dead fork server to be replaced
_GC_SECONDS = 3600
_BROKEN = "The process that starts workers failed. The dispatcher's output (gateway.log, in the background) says why."


class Dispatcher:
    """Starts a home's workers. Its owner holds `lock`.

    Unless `every_board`, it starts tasks only on the boards that a command has asked for.
    """

    def __init__(
        self,
        home: Home,
        lock: HomeLock,
        *,
        every_board: bool,
        max_workers: int | None = None,
        starts: int | None = None,
    ) -> None:
        self._home = home
        self._every_board = every_board
        self._max_workers = max_workers
        self.starts_left = starts
        self._boards = Sessions(home, "dispatcher")
        self._registration = HostRegistration(self._boards, max_workers) if self._boards.first.in_fleet else None
        self._listener = self._boards.first.catalog.listen()
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._listener, selectors.EVENT_READ)
        self._servers = ForkServers(postgres=DATABASE_URL in self._boards.first.current.variables)
        self._children: dict[Key, WorkerProcess] = {}
        self._reaper = Reaper(self._children.__contains__)
        self._approver = Approver()
        self._edit_sharer = EditSharer()
        self._landers = landers.Landers()
        self._traces = TraceSender(home)
        self._host = home.host
        self._listed_at = 0.0
        self._collected_at = time.monotonic()
        self._warmed_for: object = None
        lock.announce(every_board=every_board, max_workers=max_workers, variables=capacity.outline(os.environ.items()))

    @property
    def warming(self) -> bool:
        return self._servers.warming

    def run(self, until: Callable[[], bool]) -> None:
        """Dispatch until `until` is true. It is asked after every turn. Ring any board to have it asked at once."""
        changed: set[str] = set()
        while True:
            sleep = self._turn(changed)
            coming = self._servers.coming()  # now, as `until` may learn of one that this turn found still warming
            if until():
                return
            with self._woken_by(coming):
                changed = self._sleep(_REPLACEMENT_POLL if self._servers.awaited and not coming else sleep)

    @contextmanager
    def _woken_by(self, coming: list[ForkServer]) -> Iterator[None]:
        """End a sleep as soon as one of these fork servers is warm."""
        for server in coming:
            self._selector.register(server.spare.line, selectors.EVENT_READ)
        yield
        for server in coming:
            self._selector.unregister(server.spare.line)
            server.look()

    def _turn(self, changed: set[str]) -> float:
        """Reconcile every board and start what may start. Return the seconds until the next turn is due."""
        if not self._has_name():
            return _TICK / 6
        if changed - self._boards.open.keys() or time.monotonic() - self._listed_at >= _TICK:
            self._chores(reopen=REOPEN in changed)
        if self._every_board:
            with self._boards.guard("the home"):
                self._warm_up()
        sleep = self._report_state("draining" if self.starts_left == 0 else "up")
        self._servers.awaited = False
        waiting = []
        for session in list(self._boards.open.values()):
            with self._boards.guard(session.board):
                self._landers.end_stuck(session)  # before any write: one may hold the lock
                sleep = min(sleep, self._reconcile(session))
                if self._registration:
                    self._approver.inspect(session)
                    self._edit_sharer.inspect(session)
                sleep = min(sleep, self._landers.inspect(session, self._may_land))
                if self._every_board:
                    sleep = min(sleep, scheduler.fire_due(session))
                with session.read() as tx:
                    if queue.any_ready(tx) and self._serves(session.board):
                        waiting.append(session)
        if waiting:
            with self._boards.guard("the home"):
                self._start_tasks(waiting)
        return sleep

    def _has_name(self) -> bool:
        """Say whether this home still holds its host's name. If not, that host's runs may be another home's."""
        return not self._registration or self._registration.has_name()

    def _report_state(self, state: str) -> float:
        """Tell the other hosts this one's state. Return the seconds until that is due again."""
        if not self._registration:
            return _TICK
        joined = DEFAULT_BOARD if state == "down" else None  # it registered there, whichever boards it serves
        served = (session for board, session in self._boards.open.items() if board == joined or self._serves(board))
        return self._registration.tell(state, served, self._profiles_version())

    def _profiles_version(self) -> int | None:
        """Return a number that changes when a profile is added or removed."""
        folder = self._home.profiles
        return folder.stat().st_mtime_ns if folder.exists() else None

    @property
    def idle(self) -> bool:
        """Whether no worker of this host is left."""
        for session in self._boards.open.values():
            with self._boards.guard(session.board), session.read() as tx:
                if any(run.worker_pid and session.is_local(run) for run in runs.live(tx)):
                    return False
        return not self._children and self._landers.idle

    def _serves(self, board: str) -> bool:
        return self._every_board or is_wanted(self._home, board)

    def _may_land(self, board: str) -> bool:
        is_draining = self._every_board and self.starts_left == 0
        return self._serves(board) and not is_draining

    def _sleep(self, seconds: float) -> set[str]:
        for key, _ in self._selector.select(max(seconds, 0)):
            if not key.data:  # the boards' listener, or a fork server
                continue
            child = self._children[key.data]
            if not child.listen():
                self._selector.unregister(child.line)
                self._children.pop(key.data).line.close()
                self._reaper.note_exit(key.data, child.exit)
        return self._listener.drain()

    def _reconcile(self, session: Session) -> float:
        """End dead runs and wake due tasks. Return the seconds until this board next needs a look."""
        with session.read() as tx:
            live = runs.live(tx)
            timer = queue.next_timer(tx)
            now = tx.now
            lifts = [at - now for one in outages.current(tx).values() for at in (one.until, one.until + outages.TURN)]
        sleep = self._reaper.inspect(session, live, now)  # before any write: a stalled worker may hold the lock
        for key in self._children.keys() - {(session.board, run.id) for run in live}:
            if key[0] == session.board:  # it has closed its run, so no lease would show that it was stopped
                process_trees.resume(self._children[key].pid, self._children[key].born)
        sleep = min([sleep, *(seconds for seconds in lifts if seconds > 0)])
        if timer is not None and timer <= now:
            with session.unfenced() as tx:
                transitions.wake_due(tx)
                default_answers.give_due(tx)
            return 0
        return sleep if timer is None else min(sleep, timer - now)

    def _start_tasks(self, waiting: list[Session]) -> None:
        """Start tasks until no more may start, taking the boards in turn."""
        settings, variables, _ = self._boards.first.current
        profiles = ProfileCache(self._home, settings, variables)
        present = DispatchCapacity(profiles, self._max_workers or settings.max_workers, self._servers, settings)
        if self._registration:
            present.host = self._host
        for session in self._boards.open.values():
            with self._boards.guard(session.board), session.read() as tx:
                capacity.count_in(present, tx)
        while waiting and self.starts_left != 0:
            session = waiting.pop(0)
            with self._boards.guard(session.board):
                with session.read() as tx:
                    task = queue.next_card(tx, present)
                if task:
                    with self._cap_held(profiles.profile(session.board, task.assignee or ""), present):
                        started = self._claim(session, task, profiles, present)
                    if started:
                        self._hand_over(session, profiles, *started)
                    self._boards.to_back(session.board)
                    waiting.append(session)
                else:
                    disk_notices.tell(session, present)

    @contextmanager
    def _cap_held(self, assignee: Profile, present: Capacity) -> Iterator[None]:
        """Lock and recount a profile's runs. Its cap spans hosts and boards, so hosts claim for it one at a time."""
        if not (self._registration and assignee.max_workers):
            yield
            return
        with self._boards.open[DEFAULT_BOARD].unfenced():
            present.by_profile[assignee.name] = 0
            for session in self._boards.open.values():
                with session.read() as tx:
                    present.by_profile[assignee.name] += sum(run.profile == assignee.name for run in runs.live(tx))
            yield

    def _claim(
        self, session: Session, seen: Task, profiles: ProfileCache, present: Capacity
    ) -> tuple[Task, Run, ForkServer] | None:
        """Claim the task for a waiting worker. Return None if it may no longer start."""
        assignee = profiles.profile(session.board, seen.assignee or "")
        model = profiles.model(session.board, assignee.name, seen.model)
        server = self._servers.by_kind[kind_of(assignee, model, session.settings)]
        try:
            child = None if server.broken else server.offer()
        except NotReady:
            self._servers.awaited = True
            raise
        with session.unfenced() as tx:
            task = tasks.get(tx, seen.id)
            if (task.assignee, task.model) != (seen.assignee, seen.model) or gate.hold(tx, task, present):
                return None
            capacity.count_pauses(present, tx)
            if outage := gate.standstill(task, present, tx.board, tx.now):
                if outages.is_hopeless(tx, outage):
                    transitions.block(tx, task, BlockKind.OUTAGE, outages.giving_up(outage))
                return None
            workspace = str(folders.location(self._home, session.board, task))
            hears_news = assignee.body != "command"
            worker = claims.Worker(self._host, child.pid, child.born, hears_news) if child else None
            run = claims.claim(tx, task, workspace, tx.settings.lease_seconds, worker)
            if trace_endpoint(session.current.variables):
                from crewboard.board import spans

                spans.begin_run(tx, task, run)
            if not child:  # or the card would be about to start for ever
                run_ending.finish(tx, run.id, Verdict(Outcome.SPAWN_FAILED, error=_BROKEN))
                return None
            routes = present.routes(tx.board, assignee.name, task.model) if present.pauses else ()
            if routes:
                clear = next(route for route in routes if not outages.barrier(present.pauses, route, tx.now))
                outages.take_probe(tx, clear, run.id)
                capacity.count_pauses(present, tx)
        present.add(task, assignee.name, self._host)
        return task, run, server

    def _hand_over(self, session: Session, profiles: ProfileCache, task: Task, run: Run, server: ForkServer) -> None:
        """Give the worker its order. The claim must have committed."""
        child = server.spare
        assignee = profiles.profile(session.board, run.profile or "")
        model = profiles.model(session.board, assignee.name, task.model)
        child.send(launch_message.write(session, task, run, assignee, model))
        server.taken()
        self._children[session.board, run.id] = child
        self._selector.register(child.line, selectors.EVENT_READ, (session.board, run.id))
        if self.starts_left:
            self.starts_left -= 1
        logger.info("%s: started %s as run %s of %s (pid %s)", session.board, assignee.name, run.id, task.id, child.pid)

    def _chores(self, *, reopen: bool) -> None:
        with self._boards.guard("the reserve of disk space"):
            disk_space.keep_reserve(self._home)
        with self._boards.guard("traces"):
            self._traces.tend(self._boards.first.current.variables)
        self._listed_at = time.monotonic()
        self._boards.refresh(reopen=reopen)
        if self._listed_at - self._collected_at > _GC_SECONDS:
            self._collected_at = self._listed_at
            with self._boards.guard("gc"):
                threading.Thread(target=self._collect_garbage, args=(list(self._boards.open),), daemon=True).start()

    def _warm_up(self) -> None:
        """Have a fork server ready for each profile's kind of worker, before its first card comes."""
        settings = self._boards.first.settings
        state = (self._listed_at, settings, self._profiles_version())
        if state == self._warmed_for:
            return
        self._warmed_for = state
        for name in profile.names(self._home):
            with suppress(CrewboardError):  # its cards will say what is wrong
                assignee = profile.load(self._home, name)
                model = models.choose(None, assignee, settings) if assignee.is_agent else None
                self._servers.start(kind_of(assignee, model, settings))

    def _collect_garbage(self, boards: list[str]) -> None:
        for board in boards:
            with self._boards.guard(board), closing(self._boards.first.on(board)) as session:
                gc.gc(session, older_than=int(session.settings.gc_days * 86400))

    def stop_workers(self) -> None:
        for session in self._boards.open.values() if self._has_name() else ():
            with self._boards.guard(session.board):
                _stop_workers(session)

    def close(self) -> None:
        """Release everything. Workers that are still running carry on, for the next dispatcher to adopt."""
        self._reaper.close()
        self._approver.close()
        self._edit_sharer.close()
        if self._registration:
            if self._has_name():
                self._report_state("down")
            self._registration.close()
        self._servers.close()
        for child in self._children.values():
            child.line.close()
        self._selector.close()
        self._listener.close()
        self._boards.close()
        self._traces.close()


def stop_workers(session: Session) -> None:
    """End a board's supervised runs, counting no failure, unless they are another home's with this one's name."""
    with suppress(Conflict), own_name(session):
        _stop_workers(session)


def _stop_workers(session: Session) -> None:
    stopped = Verdict(Outcome.RECLAIMED, error="The dispatcher stopped.")
    with session.unfenced() as tx:
        own = [run for run in runs.live(tx) if run.worker_pid and session.is_local(run)]
        for run in own:
            runs.decide(tx, run, stopped)
    finalize.stop(session, own, stopped)
    landers.stop(session)
