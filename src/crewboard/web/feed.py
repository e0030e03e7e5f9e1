"""The board's events over a WebSocket. A client that gives its last id again misses nothing."""

import asyncio
from contextlib import closing, suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from crewboard.access.session import Session
from crewboard.board import events
from crewboard.domain.errors import CrewboardError
from crewboard.domain.records import Json
from crewboard.domain.serialization import plain
from crewboard.services import health
from crewboard.web.auth import token
from crewboard.web.errors import Unauthorized

router = APIRouter()
_TICK = 2  # covers a lost wake-up, and shows a gateway's coming and going


@router.websocket("/ws")
async def feed(socket: WebSocket, board: str | None = None, after: int | None = None) -> None:
    first: Session = socket.app.state.session
    admitted = token(first.home, first.current)
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            with first.on(board or first.board) as session:
                await _push(socket, session, after, admitted)
        except CrewboardError as error:
            await socket.close(1008 if isinstance(error, Unauthorized) else 1011, error.code)


async def _push(socket: WebSocket, session: Session, after: int | None, admitted: str) -> None:
    loop, woken, told = asyncio.get_running_loop(), asyncio.Event(), None
    leaving = asyncio.create_task(_until_closed(socket, woken))
    with closing(session.catalog.listen()) as listener:
        loop.add_reader(listener, lambda: woken.set() if session.board in listener.drain() else None)
        try:
            while not leaving.done():
                woken.clear()
                news = await asyncio.to_thread(_news, session, after)
                if token(session.home, session.current) != admitted:
                    raise Unauthorized("The token has changed.")
                if not leaving.done() and (news["events"] or news["health"] != told):
                    await socket.send_json(news)
                after, told = news["last"], news["health"]
                if not news["events"]:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(woken.wait(), _TICK)
        finally:
            loop.remove_reader(listener)
            leaving.cancel()


async def _until_closed(socket: WebSocket, woken: asyncio.Event) -> None:
    while (await socket.receive())["type"] != "websocket.disconnect":
        pass
    woken.set()


def _news(session: Session, after: int | None) -> Json:
    with session.read() as tx:
        latest = events.latest_id(tx)
        start = latest if after is None else max(0, min(after, latest))  # a restored board may be behind its client
        batch = events.since(tx, start)
    return {
        "last": batch[-1].id if batch else start,
        "events": plain(batch),
        "health": plain(health.health(session)),
    }
