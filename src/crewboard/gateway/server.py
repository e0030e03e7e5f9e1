"""The long-running process of a home."""

import logging
import resource
import signal
import sys
import time
from contextlib import ExitStack, closing, suppress
from logging.handlers import RotatingFileHandler

from crewboard.access.session import Session
from crewboard.dispatch.dispatcher import Dispatcher
from crewboard.domain.errors import Conflict, CrewboardError
from crewboard.gateway.signals import on_termination
from crewboard.processes.locks import DISPATCHER, GATEWAY, HomeLock
from crewboard.settings import platforms
from crewboard.settings.config import MB
from crewboard.settings.home import Home

logger = logging.getLogger(__name__)


def serve(session: Session, max_workers: int | None) -> None:
    """Run until SIGTERM, SIGINT or SIGHUP, then stop the workers, which is not counted as a failure.

    SIGUSR1 drains it.
    """
    home = session.home
    catalog = session.catalog
    gateway_lock = HomeLock(home, GATEWAY)
    dispatcher_lock = HomeLock(home, DISPATCHER)
    catalog.names()  # fail now if the database cannot be reached
    signals = _collect_signals(session)
    if not gateway_lock.take(timeout=0.5):
        pid = gateway_lock.notice().get("pid")
        raise Conflict(f"A gateway is running for {home.path} already (pid {pid}). `kanban gateway stop` stops it.")
    if not signals:
        home.drained.unlink(missing_ok=True)
    _prepare_process(home)
    while not dispatcher_lock.take(timeout=0.5):
        catalog.ring(session.board)  # an embedded dispatcher gives way when it sees a gateway
        if signals:
            return
    _work(session, max_workers, gateway_lock, dispatcher_lock, signals)
    logger.info("The gateway has stopped.")


def _work(
    session: Session, max_workers: int | None, gateway_lock: HomeLock, dispatcher_lock: HomeLock, signals: list[int]
) -> None:
    """Dispatch, and serve the chats and metrics, until a signal says to stop."""
    home = session.home
    notice = {"started_at": time.time(), "max_workers": max_workers, "in_fleet": session.in_fleet}
    hubs: list[object] = []

    def stopping() -> bool:
        """Say whether to stop. It also starts the chat loop once a platform is set up. Until then, it costs nothing."""
        with suppress(CrewboardError):  # broken settings, which the dispatcher reports
            if not hubs and platforms.switched_on(session.current.variables):
                from crewboard.chat.hub import Hub

                hubs.append(stack.enter_context(closing(Hub(home))))
        if set(signals) != {signal.SIGUSR1}:
            return bool(signals)
        if dispatcher.starts_left != 0:
            logger.info("Draining: no more cards will start here.")
            dispatcher.starts_left = 0
            session.catalog.ring(session.board)
        return dispatcher.idle

    with ExitStack() as stack:
        if port := session.settings.metrics_port:
            from crewboard.gateway import metrics_server

            stack.enter_context(metrics_server.serving(session, session.settings.metrics_host, port))
        dispatcher = stack.enter_context(
            closing(Dispatcher(home, dispatcher_lock, every_board=True, max_workers=max_workers))
        )
        dispatcher.run(until=lambda: stopping() or not dispatcher.warming)
        gateway_lock.announce(ready=True, **notice)
        logger.info("The gateway is ready, for %s.", home.path)
        dispatcher.run(until=stopping)
        gateway_lock.announce(**notice)
        dispatcher.stop_workers()


def _collect_signals(session: Session) -> list[int]:
    """Return a list that receives each signal to stop or drain. Each also wakes the dispatcher."""
    signals: list[int] = []

    def collect(number: int, _: object) -> None:
        signals.append(number)
        if number == signal.SIGUSR1:
            with suppress(OSError):  # a full disk must not stop the drain
                session.home.drained.touch()
        session.catalog.ring(session.board)

    on_termination(collect)
    signal.signal(signal.SIGINT, collect)
    signal.signal(signal.SIGUSR1, collect)
    return signals


def _prepare_process(home: Home) -> None:
    handlers: list[logging.Handler] = [RotatingFileHandler(home.gateway_log, "a", 5 * MB, 1, encoding="utf-8")]
    if not home.gateway_log.samefile(f"/dev/fd/{sys.stderr.fileno()}"):
        handlers.append(logging.StreamHandler())
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S", handlers=handlers)
    logging.getLogger("crewboard").setLevel(logging.INFO)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # each worker costs a descriptor, and macOS starts at 256
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 8192)), hard))
