"""One platform's connection: kept up through failures, and closed to anyone who is not listed."""

import asyncio
import logging
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import import_module

from crewboard.access.session import Session
from crewboard.board import inbox
from crewboard.chat import tokenizer
from crewboard.chat.platforms import Platform, Throttled
from crewboard.domain.chat import Incoming
from crewboard.domain.errors import CrewboardError
from crewboard.domain.text import cleaned

logger = logging.getLogger(__name__)
CONNECTED = "connected"
_LONGEST_PAUSE = 60
_STRANGERS = 20  # told their id in one minute, so that they cannot use up the bot's rate limit


class PlatformConnection:
    def __init__(self, name: str, variables: dict[str, str], session: Session, changed: Callable[[], None]) -> None:
        self.name, self.variables, self.state = name, variables, "connecting"
        self.platform: Platform | None = None
        self._session, self._changed = session, changed
        self._loop = asyncio.get_running_loop()
        self._minute, self._told = 0, set[str]()
        self._task = asyncio.create_task(self._keep_up())

    @staticmethod
    def settings(name: str, variables: Mapping[str, str]) -> dict[str, str]:
        """Those that a connection depends on. The list of users is read for each message."""
        ours = {key: value for key, value in variables.items() if key.startswith(f"{name.upper()}_")}
        return {key: value.strip() for key, value in ours.items() if not key.endswith("_ALLOWED_USERS")}

    async def _keep_up(self) -> None:
        pause = 0.25
        while True:
            began = time.monotonic()
            try:
                if not self.platform:
                    module = await asyncio.to_thread(import_module, f"crewboard.chat.platforms.{self.name}")
                    self.platform = module.connect(self.variables)
                    self._changed()
                assert self.platform
                await self.platform.listen(
                    self._receive, lambda: self._loop.call_soon_threadsafe(self._become, CONNECTED)
                )
            except Throttled as throttled:
                await asyncio.sleep(throttled.seconds)
            except Exception as error:  # noqa: BLE001 - the edge of a background loop
                self._become(
                    self._session.current.mask(str(error) if isinstance(error, CrewboardError) else repr(error))
                )
            pause = 0.5 if time.monotonic() - began > _LONGEST_PAUSE else min(pause * 2, _LONGEST_PAUSE)
            await asyncio.sleep(pause)

    def _become(self, state: str) -> None:
        if state != self.state:
            logger.log(logging.INFO if state == CONNECTED else logging.ERROR, "%s: %s", self.name, state)
            self.state = state
            self._changed()

    def _receive(self, message: Incoming) -> None:
        _, variables, mask = self._session.current
        listed = f"{self.name.upper()}_ALLOWED_USERS"
        if message.user_id in re.findall(r"[\w-]+", variables.get(listed, "")):
            room = self._session.settings.text_bytes + 1  # enough to be refused as too long
            name = cleaned(message.user_name[:100], mask)
            text = cleaned(tokenizer.without_secret(message.text[:room], mask.names), mask)
            with self._session.write() as tx:
                inbox.store(tx, message._replace(user_name=name, text=text))
            return
        if self._minute != (minute := int(time.monotonic() // 60)):
            self._minute, self._told = minute, set()
        if self.platform and message.user_id not in self._told and len(self._told) < _STRANGERS:
            self._told.add(message.user_id)
            logger.warning("%s: ignored %r, who is not in %s.", self.name, message.user_id, listed)
            key = f"id{minute}{message.user_id}"[-24:]
            asyncio.run_coroutine_threadsafe(
                self.platform.send(message.address, f"Your id is {message.user_id}", key), self._loop
            )

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task], timeout=3)
        with suppress(Exception):  # it is going away whatever its SDK says
            if self.platform:
                await asyncio.wait_for(self.platform.close(), 3)
        self._session.close()
