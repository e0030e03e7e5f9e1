"""`kanban dashboard`: the web server, with an embedded dispatcher while no gateway runs."""

import ipaddress
import socket
import threading
import webbrowser
from contextlib import suppress
from urllib.parse import urlencode

import uvicorn

from crewboard.access.session import Session
from crewboard.domain.errors import Conflict
from crewboard.gateway.embedded_dispatcher import EmbeddedDispatcher
from crewboard.services import health, overview
from crewboard.settings.config_files import write_text
from crewboard.web import app, identity

PORT = 9119


def serve(session: Session, host: str, port: int | None, *, show: bool) -> None:
    """Serve until Ctrl-C."""
    health.check_readable(session)
    listening = listen(host, port)
    address, port = listening.getsockname()[:2]
    bound = ipaddress.ip_address(address)
    application = app.create(session, exposed=not bound.is_loopback)
    options = uvicorn.Config(application, log_level="warning", lifespan="off", timeout_graceful_shutdown=2)
    server = uvicorn.Server(options)
    thread = threading.Thread(target=server.run, args=([listening],), name="web", daemon=True)
    query = {"board": session.board, "token": identity.owner_token(session.home, session.current)}
    root = f"http://{_url_host(bound)}:{port}"
    write_text(session.home.dashboard_address, root)
    link = f"{root}/?{urlencode(query)}"
    first_page = f"{root}/start?{urlencode(query)}" if overview.masthead(session).is_new else link
    with suppress(KeyboardInterrupt), EmbeddedDispatcher(session, every_board=True) as dispatcher:
        thread.start()
        print(f"The dashboard: {link}", flush=True)
        if not dispatcher.gateway_runs and not dispatcher.drained:
            print("No gateway is running, so this command dispatches cards until you stop it with Ctrl-C.", flush=True)
        if not bound.is_loopback:
            print(f"It listens on {address} without TLS. Put it behind a proxy that adds TLS, or a tunnel.", flush=True)
        if show:
            threading.Thread(target=webbrowser.open, args=(first_page,), daemon=True).start()
        thread.join()
    server.should_exit = True
    thread.join(3)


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
