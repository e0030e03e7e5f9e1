"""The board's events over a WebSocket. A client that gives its last id again misses nothing."""

import asyncio
from contextlib import closing, suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from crewboard.access.session import Session
from crewboard.domain.errors import CrewboardError
from crewboard.domain.serialization import plain
from crewboard.verbs import dashboard
from crewboard.web import identity
from crewboard.web.errors import Unauthorized
from crewboard.web.request_session import open_session

router = APIRouter()
_TICK = 2  # covers a lost wake-up, and shows a gateway's coming and going


@router.websocket("/ws")
async def feed(socket: WebSocket, after: int | None = None) -> None:
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            with open_session(socket) as session:
                await _push(socket, session, after)
        except CrewboardError as error:
            await socket.close(1008 if isinstance(error, Unauthorized) else 1011, error.code)


async def _push(socket: WebSocket, session: Session, after: int | None) -> None:
    """Send events and changes of health until the client leaves, or its access changes."""
    loop = asyncio.get_running_loop()
    woken = asyncio.Event()
    health_sent = None
    leaving = asyncio.create_task(_until_closed(socket, woken))
    with closing(session.catalog.listen()) as listener:
        loop.add_reader(listener, lambda: woken.set() if session.board in listener.drain() else None)
        try:
            while not leaving.done():
                woken.clear()
                update = await asyncio.to_thread(dashboard.updates, session, after)
                await asyncio.to_thread(identity.confirm, socket)
                if not leaving.done() and (update.events or update.health != health_sent):
                    await socket.send_json(plain(update))
                after = update.last
                health_sent = update.health
                if not update.events:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(woken.wait(), _TICK)
        finally:
            loop.remove_reader(listener)
            leaving.cancel()


async def _until_closed(socket: WebSocket, woken: asyncio.Event) -> None:
    while (await socket.receive())["type"] != "websocket.disconnect":
        pass
    woken.set()
