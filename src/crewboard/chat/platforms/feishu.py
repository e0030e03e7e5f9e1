"""Feishu and Lark: events come over the SDK's long connection, and messages go out through the REST API."""

import asyncio
import hashlib
import json
import logging
import re
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit

import httpx2
import websockets
from websockets.uri import parse_uri

from crewboard.chat.formatting import feishu as formatting
from crewboard.chat.platforms import feishu_files
from crewboard.domain.chat import Address, Button, ChatFile, Incoming
from crewboard.domain.extras import extra
from crewboard.domain.formatted import Span, unformatted
from crewboard.domain.platforms import Backlog, ChatError, Connection, Link, Receive, Throttled, Undeliverable, fitting
from crewboard.network import http, proxies, tunnels
from crewboard.settings.platforms import FEISHU

with extra("feishu"):
    from lark_channel import EventDispatcherHandler, LogLevel  # type: ignore[import-untyped]
    from lark_channel.ws.client import Client  # type: ignore[import-untyped]
    from lark_channel.ws.model import ClientConfig  # type: ignore[import-untyped]

Json = dict[str, Any]

TIMEOUT = 10
TOKEN_MARGIN = 600  # seconds before its end at which a token is replaced
THROTTLED = {230020, 99991400}
STALE_TOKEN = {99991661, 99991663, 99991664, 99991665, 99991668}
STILL_SENDING = 230049
MENTION = re.compile(r"(@_user_\d+|@_all)( ?)")

# The SDK prints to standard output as well as to the log.
logging.getLogger("Lark").handlers.clear()


def connect(variables: Mapping[str, str]) -> Connection:
    for name in ("FEISHU_APP_ID", "FEISHU_APP_SECRET"):
        if not variables.get(name):
            raise ChatError(f"{name} is not set. Copy it from Credentials & Basic Info in the developer console.")
    url = FEISHU.root(variables)
    if not re.match(r"https?://[^/\s]", url, re.IGNORECASE):
        raise ChatError("FEISHU_API_URL must be a server's root, such as https://open.larksuite.com for Lark.")
    return Feishu(variables["FEISHU_APP_ID"], variables["FEISHU_APP_SECRET"], url, variables)


class Feishu:
    text_limit = 6000  # at three bytes each, this leaves room for buttons in a card's 30 KB
    file_limit = 30_000_000
    download_limit = feishu_files.LIMIT

    def __init__(self, app_id: str, secret: str, url: str, variables: Mapping[str, str]) -> None:
        self._app_id = app_id
        self._secret = secret
        self._url = url
        self._variables = variables
        # Not the SDK's REST client, which blocks the loop to fetch a token and keeps it after the secret has changed.
        self._http = http.client(variables, base_url=f"{url}/open-apis", timeout=httpx2.Timeout(60, connect=TIMEOUT))
        self._token = ""
        self._token_ends = 0.0

    async def listen(self, receive: Receive, ready: Callable[[], object], backlog: Backlog | None = None) -> None:
        bot = (await self._call("GET", "/bot/v3/info"))["bot"]["open_id"]
        loop = asyncio.get_running_loop()

        def handle(delivery: Any) -> None:
            sender = delivery.event["sender"]
            message = delivery.event["message"]
            if sender["sender_type"] != "user":
                return
            if asyncio.run_coroutine_threadsafe(self._meant_for(bot, message), loop).result(TIMEOUT):
                receive(_incoming(sender["sender_id"]["open_id"], message, bot))

        def handle_press(delivery: Any) -> Json:
            receive(_press(delivery))
            return {}  # leaves the card as it is

        events = EventDispatcherHandler.builder("", "").register_p2_customized_event("im.message.receive_v1", handle)
        # This callback comes in an event's frame. The SDK drops the frames of the older card.action.trigger_v1.
        events.register_p2_card_action_trigger(handle_press)
        connection = _LongConnection(self._app_id, self._secret, LogLevel.WARNING, events.build(), self._url)
        credentials = {"AppID": self._app_id, "AppSecret": self._secret}
        # The SDK would ask for this by a route of its own.
        endpoint = await self._request(
            "POST", f"{self._url}/callback/ws/endpoint", json=credentials, headers={"locale": "zh"}
        )
        try:
            await connection.hold(endpoint["data"], self._variables, ready)
        except (websockets.WebSocketException, OSError) as error:
            raise ChatError(f"The long connection to Feishu failed: {str(error) or type(error).__name__}") from error
        raise ChatError("Feishu closed the long connection.")

    async def send(self, to: Address, text: str, key: str, buttons: Sequence[Button] = ()) -> str:
        text = formatting.inert(text)
        shown = fitting(buttons)
        if shown:
            return await self._post(to, "interactive", _card(to, text, shown), key)
        return await self._post(to, "text", {"text": text}, key)

    def fits(self, spans: Sequence[Span]) -> bool:
        return formatting.fits(spans)

    async def send_formatted(self, to: Address, spans: Sequence[Span], key: str, buttons: Sequence[Button] = ()) -> str:
        if buttons:  # a post takes none, and a card has formatting only by reading its text as markup
            return await self.send(to, unformatted(spans), key, buttons)
        return await self._post(to, "post", formatting.post(spans), key)

    async def send_file(self, to: Address, path: Path, key: str) -> str:
        content = await asyncio.to_thread(path.read_bytes)
        if not content:
            return await self.send(to, f"{path.name} is empty, and Feishu takes no empty files.", key)
        form = {"file_type": "pdf" if path.suffix.lower() == ".pdf" else "stream", "file_name": path.name}
        upload = await self._call("POST", "/im/v1/files", data=form, files={"file": (path.name, content)})
        return await self._post(to, "file", {"file_key": upload["data"]["file_key"]}, key)

    async def keep_typing(self, to: Address, message_key: str) -> None:
        """Put the reaction "Typing" on the person's message, since a bot has no typing indicator."""
        path = f"/im/v1/messages/{quote(message_key, safe='')}/reactions"
        adding = asyncio.create_task(self._call("POST", path, json={"reaction_type": {"emoji_type": "Typing"}}))
        try:
            await asyncio.shield(adding)  # or a quick reply would leave a reaction whose id nobody knows
            await asyncio.Event().wait()
        finally:
            reaction = (await adding)["data"]["reaction_id"]
            await self._call("DELETE", f"{path}/{quote(reaction, safe='')}")

    async def send_editable(self, to: Address, text: str, key: str) -> str:
        return await self._post(to, "interactive", _editable_card(text), key)

    async def edit(self, to: Address, message_id: str, text: str) -> None:
        body = {"content": json.dumps(_editable_card(text), ensure_ascii=False)}
        await self._call("PATCH", f"/im/v1/messages/{quote(message_id, safe='')}", json=body)

    async def locate(self, file: ChatFile) -> Link:
        return Link(f"{self._url}/open-apis{file.ref}", await self._authorisation(), self._answer)

    async def close(self) -> None:
        await self._http.aclose()

    async def _meant_for(self, bot: str, message: Json) -> bool:
        """Return whether a message is direct, mentions the bot or replies to it."""
        if message["chat_type"] == "p2p" or any(each["id"]["open_id"] == bot for each in message.get("mentions") or ()):
            return True
        if not message.get("parent_id"):
            return False
        try:
            parent = await self._call("GET", f"/im/v1/messages/{message['parent_id']}")
        except Undeliverable:
            return False
        return any(each["sender"]["id"] == self._app_id for each in parent["data"]["items"])

    async def _post(self, to: Address, kind: str, content: Json, key: str) -> str:
        uuid = hashlib.sha256(key.encode()).hexdigest()[:50]
        body = {"msg_type": kind, "content": json.dumps(content, ensure_ascii=False), "uuid": uuid}
        if to.thread_id:
            path = f"/im/v1/messages/{quote(to.thread_id, safe='')}/reply"
            answer = await self._call("POST", path, json=body | {"reply_in_thread": True})
        else:
            query = {"receive_id_type": "open_id" if to.chat_id.startswith("ou_") else "chat_id"}
            answer = await self._call("POST", "/im/v1/messages", params=query, json=body | {"receive_id": to.chat_id})
        return str(answer["data"]["message_id"])

    async def _call(self, method: str, path: str, **request: Any) -> Json:
        return await self._request(method, path, headers=await self._authorisation(), **request)

    async def _authorisation(self) -> dict[str, str]:
        """Return the header with the app's token, fetching a new token when needed."""
        if time.time() >= self._token_ends:
            credentials = {"app_id": self._app_id, "app_secret": self._secret}
            try:
                grant = await self._request("POST", "/auth/v3/tenant_access_token/internal", json=credentials)
            except Throttled:
                raise
            except ChatError as error:
                raise ChatError(f"{error} Check FEISHU_APP_ID, FEISHU_APP_SECRET and FEISHU_API_URL.") from None
            self._token = grant["tenant_access_token"]
            self._token_ends = time.time() + grant["expire"] - TOKEN_MARGIN
        return {"Authorization": f"Bearer {self._token}"}

    async def _request(self, method: str, path: str, **request: Any) -> Json:
        """Make a request, and return its answer or raise our error for it."""
        try:
            response = await self._http.request(method, path, **request)
        except httpx2.HTTPError as error:
            raise ChatError(f"Feishu cannot be reached ({http.why_failed(error)}).") from error
        return self._answer(response)

    def _answer(self, response: httpx2.Response) -> Json:
        try:
            answer: Json = response.json()
            code = answer["code"]
        except (ValueError, KeyError, TypeError):
            answer = {}
            code = None
        if code == 0:
            return answer
        if code in THROTTLED or response.status_code == 429:
            pause = response.headers.get("x-ogw-ratelimit-reset", "")
            raise Throttled(int(pause) if pause.isdecimal() else 1)
        if code is None:
            raise ChatError(f"Feishu's server gave no usable answer (HTTP {response.status_code}).")
        reason = f"Feishu refused the request ({code}: {answer.get('msg')})."
        for secret in filter(None, (self._secret, self._token)):
            reason = reason.replace(secret, "***")
        if code in STALE_TOKEN:
            self._token_ends = 0
        elif response.is_client_error and code != STILL_SENDING:
            raise Undeliverable(reason)
        raise ChatError(reason)


class _LongConnection(Client):  # type: ignore[misc]
    """The SDK's protocol on the caller's loop. Its own `start` blocks a loop chosen at import, for ever."""

    async def hold(self, endpoint: Json, variables: Mapping[str, str], ready: Callable[[], object]) -> None:
        self._loop = asyncio.get_running_loop()
        url = endpoint["URL"]
        if endpoint.get("ClientConfig"):
            self._configure(ClientConfig(endpoint["ClientConfig"]))
        self._service_id = parse_qs(urlsplit(url).query)["service_id"][0]
        route = await _route(url, variables)
        async with websockets.connect(url, open_timeout=TIMEOUT, close_timeout=1, **route) as self._conn:
            pings = asyncio.create_task(self._ping_loop())
            try:
                ready()
                async for frame in self._conn:
                    # The SDK calls the blocking handler and then acknowledges, in one coroutine.
                    await asyncio.to_thread(asyncio.run, self._handle_message(frame))
            finally:
                pings.cancel()

    async def _write_message(self, data: bytes) -> None:
        sending = asyncio.run_coroutine_threadsafe(self._conn.send(data), self._loop)
        await asyncio.wait_for(asyncio.wrap_future(sending), TIMEOUT)


async def _route(url: str, variables: Mapping[str, str]) -> Json:
    """Return the options that make `websockets.connect` take our route."""
    proxy = proxies.for_url(url, variables)
    if not proxy:
        return {"proxy": None}
    if proxy.scheme == "https":
        return {"proxy": proxy.url}
    # Given the proxy's URL, it would send a password with its percent escapes still in it.
    server = parse_uri(url)
    return {"sock": await tunnels.open_socket(server.host, server.port, proxy)}


def _incoming(user: str, message: Json, bot: str) -> Incoming:
    # A thread is written to by replying to its first message, so that message's id stands for the thread.
    thread = (message.get("root_id") or message["message_id"]) if message.get("thread_id") else ""
    names = {"@_all": "@all"} | {
        each["key"]: "" if each["id"]["open_id"] == bot else f"@{each['name']}"
        for each in message.get("mentions") or ()
    }

    def resolve(mention: re.Match[str]) -> str:
        name = names.get(mention[1], mention[1])
        return name and name + mention[2]

    text = MENTION.sub(resolve, _text(message)).strip()
    address = Address("feishu", message["chat_id"], thread)
    # Events carry no name, and looking one up would need access to the company's directory.
    reply_to = message.get("parent_id") or None
    sent_at = int(message["create_time"]) / 1000
    files = feishu_files.of(message)
    said = Incoming(address, message["message_id"], user, user, text, reply_to, sent_at=sent_at, files=files)
    return said._replace(is_private=message["chat_type"] == "p2p")


def _card(to: Address, text: str, buttons: Sequence[Button]) -> Json:
    """Return a card of plain text and buttons. Each button carries the address, since a press names no thread."""
    place = {"chat": to.chat_id, "thread": to.thread_id}
    actions = [
        {"tag": "button", "text": {"tag": "plain_text", "content": label}, "value": {"words": words, **place}}
        for label, words in buttons
    ]
    elements = [
        {"tag": "div", "text": {"tag": "plain_text", "content": text}},
        {"tag": "action", "layout": "flow", "actions": actions},
    ]
    return {"config": {"enable_forward": False}, "elements": elements}


def _editable_card(text: str) -> Json:
    """Return a card that can be updated for all its readers. A text message can be edited only 20 times."""
    words = {"tag": "div", "text": {"tag": "plain_text", "content": formatting.inert(text)}}
    return {"config": {"update_multi": True}, "elements": [words]}


def _press(delivery: Any) -> Incoming:
    value = delivery.event.action.value
    user = delivery.event.operator.open_id
    address = Address("feishu", value["chat"], value["thread"])
    return Incoming(
        address, delivery.header.event_id, user, user, value["words"], delivery.event.context.open_message_id
    )


def _text(message: Json) -> str:
    if message["message_type"] not in ("text", "post"):
        return ""
    content = json.loads(message["content"])
    if message["message_type"] == "text":
        return str(content["text"])
    lines = ["".join(map(_element, line)) for line in content["content"]]
    return "\n".join([content.get("title") or "", *lines])


def _element(element: Json) -> str:
    if element["tag"] == "at":
        return str(element["user_id"])
    text = element.get("text", "")
    link = element.get("href")
    return f"{text} ({link})" if link and link != text else text
