"""`kanban dashboard`: the web server, with an embedded dispatcher while no gateway runs."""

import gc
import ipaddress
import os
import socket
import sys
import threading
import time
import webbrowser
from contextlib import ExitStack, suppress
from urllib.parse import urlencode

import uvicorn

from crewboard.access.session import Session
from crewboard.domain.errors import Conflict
from crewboard.gateway.embedded_dispatcher import EmbeddedDispatcher
from crewboard.services import health, overview
from crewboard.settings.config_files import write_text
from crewboard.web import app, identity

PORT = 9119
_SECONDS_TO_STOP = 15  # besides the workers' grace


def serve(session: Session, host: str, port: int | None, *, show: bool) -> None:
    """Serve until Ctrl-C."""
    health.check_readable(session)
    listening = listen(host, port)
    address, port = listening.getsockname()[:2]
    bound = ipaddress.ip_address(address)
    application = app.create(session, exposed=not bound.is_loopback)
    _collect_promptly()
    options = uvicorn.Config(application, log_level="warning", lifespan="off", timeout_graceful_shutdown=2)
    server = uvicorn.Server(options)
    thread = threading.Thread(target=server.run, args=([listening],), name="web", daemon=True)
    query = {"board": session.board, "token": identity.owner_token(session.home, session.current)}
    root = f"http://{_url_host(bound)}:{port}"
    write_text(session.home.dashboard_address, root)
    link = f"{root}/?{urlencode(query)}"
    first_page = f"{root}/start?{urlencode(query)}" if overview.masthead(session).is_new else link
    deadline = threading.Timer(_SECONDS_TO_STOP + session.settings.grace_seconds, _give_up)
    deadline.daemon = True
    with suppress(KeyboardInterrupt), ExitStack() as stopping:  # which goes from its last step to its first
        dispatcher = stopping.enter_context(EmbeddedDispatcher(session, every_board=True))
        stopping.callback(setattr, server, "should_exit", True)
        stopping.callback(deadline.start)
        thread.start()
        print(f"The dashboard: {link}", flush=True)
        if not dispatcher.gateway_runs and not dispatcher.drained:
            print("No gateway is running, so this command dispatches cards until you stop it with Ctrl-C.", flush=True)
        if not bound.is_loopback:
            print(f"It listens on {address} without TLS. Put it behind a proxy that adds TLS, or a tunnel.", flush=True)
        if show:
            threading.Thread(target=webbrowser.open, args=(first_page,), daemon=True).start()
        while thread.is_alive():
            time.sleep(0.1)  # a signal that reaches another thread does not wake this one, which must act on it
    deadline.cancel()
    if thread.is_alive():
        thread.join(3)


def _collect_promptly() -> None:
    """Free garbage often. A short command hardly does, but here each page that is drawn leaves its data in a cycle."""
    gc.freeze()  # what was imported need not be looked through again
    gc.set_threshold(700)


def _give_up() -> None:
    """Exit in the middle of stopping. The board recovers from that as it does from a crash."""
    try:
        print("Stopping took too long. The next gateway or dashboard takes over any workers left.", file=sys.stderr)
    finally:
        os._exit(1)


def _url_host(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> str:
    if address.is_unspecified:
        return "127.0.0.1"
    return f"[{address}]" if address.version == 6 else str(address)


def listen(host: str, port: int | None, option: str = "--port") -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server((host, PORT if port is None else port), family=family)
    except (OSError, OverflowError) as error:
        if port is None:
            return listen(host, 0)
        raise Conflict(f"Cannot listen on {host}, port {port}: {error}. Choose another with {option}.") from None
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
