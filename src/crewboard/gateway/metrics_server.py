"""The gateway's web server, which has only `/metrics` and `/healthz`."""

import ipaddress
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from crewboard.access.session import Session
from crewboard.gateway.web_server import listen
from crewboard.web import app, identity

logger = logging.getLogger(__name__)


@contextmanager
def serving(session: Session, host: str, port: int) -> Iterator[None]:
    identity.owner_token(session.home, session.current)  # made now, so that it can be given to Prometheus
    with listen(host, port, "`kanban config set metrics_port`") as listening:
        exposed = not ipaddress.ip_address(listening.getsockname()[0]).is_loopback
        application = app.for_monitors(session, exposed=exposed)
        options = uvicorn.Config(
            application, log_config=None, log_level="warning", lifespan="off", timeout_graceful_shutdown=2
        )
        server = uvicorn.Server(options)
        thread = threading.Thread(target=server.run, args=([listening],), name="metrics", daemon=True)
        thread.start()
        logger.info("Serving /metrics on %s, port %s.", host, port)
        try:
            yield
        finally:
            server.should_exit = True
            thread.join(3)
