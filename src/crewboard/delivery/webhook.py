"""Notices as signed JSON, posted to a URL. Nothing comes in this way."""

import asyncio
import hmac
import time
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import httpx2

from crewboard.domain.chat import Address, Button
from crewboard.domain.platforms import Backlog, ChatError, Connection, Receive, Throttled, Undeliverable
from crewboard.network import http
from crewboard.settings.platforms import WEBHOOK


class Webhook:
    """Posts each notice, signed as the Standard Webhooks specification says, so that its libraries can check it."""

    text_limit = 0
    file_limit = 0

    def __init__(self, secret: str, variables: Mapping[str, str]) -> None:
        self._secret = b64decode(secret[6:] + "==") if secret.startswith("whsec_") else secret.encode()
        self._http = http.client(variables, timeout=15)

    async def listen(self, receive: Receive, ready: Callable[[], object], backlog: Backlog | None = None) -> None:
        ready()
        await asyncio.Event().wait()

    async def send(self, to: Address, text: str, key: str, buttons: Sequence[Button] = ()) -> str:
        now = str(int(time.time()))
        signature = b64encode(hmac.digest(self._secret, f"{key}.{now}.{text}".encode(), "sha256")).decode()
        headers = {"webhook-id": key, "webhook-timestamp": now, "webhook-signature": f"v1,{signature}"}
        try:
            posting = self._http.stream(
                "POST", to.chat_id, content=text, headers={"content-type": "application/json", **headers}
            )
            async with posting as answer:
                status = answer.status_code
                pause = answer.headers.get("retry-after", "")
        except httpx2.InvalidURL as error:
            raise Undeliverable(f"The webhook's URL is wrong: {error}") from None
        except httpx2.HTTPError as error:
            raise ChatError(f"The webhook could not be reached: {error!r}") from None
        if status == 429 and pause.isdecimal():
            raise Throttled(int(pause))
        if status == 410:
            raise Undeliverable("The webhook answered HTTP 410.")
        if status >= 300:
            raise ChatError(f"The webhook answered HTTP {status}.")
        return key

    async def send_file(self, to: Address, path: Path, key: str) -> str:
        raise Undeliverable("A webhook takes no files.")

    async def close(self) -> None:
        await self._http.aclose()


def connect(variables: Mapping[str, str]) -> Connection:
    return Webhook(variables[WEBHOOK.switch], variables)
