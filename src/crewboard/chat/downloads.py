"""Fetching the files of a stored message. A download that fails is tried again, and never holds up another chat."""

import asyncio
import logging
from collections.abc import Mapping
from pathlib import Path

import httpx2

from crewboard.access.session import Session
from crewboard.domain.chat import ChatFile, Incoming
from crewboard.domain.errors import CrewboardError
from crewboard.domain.platforms import ChatError, FileSource, Link, Throttled, Undeliverable
from crewboard.domain.text import phrase
from crewboard.domain.translations import translated
from crewboard.network import http
from crewboard.services import languages
from crewboard.services.chat import waiting_files
from crewboard.settings import disk
from crewboard.settings.config import MB

SECONDS = 300  # for one file
ATTEMPTS = 9  # with the pauses between them, about two minutes
_LONGEST_PAUSE = 64
_GONE = (403, 404, 410)

# It logs each URL, and that of a file may hold the bot's token.
logging.getLogger("httpx2").setLevel(logging.WARNING)


class NotYet(Exception):
    """The message must wait for its files."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class Downloader:
    """Downloads on a connection's loop, for a caller on another thread."""

    def __init__(self, source: FileSource, variables: Mapping[str, str]) -> None:
        self._source = source
        self._variables = variables
        self._loop = asyncio.get_running_loop()

    def save(self, file: ChatFile, target: Path, limit: int) -> None:
        """Write the file whole, or raise."""
        download = self._download(file, target, min(limit, self._source.download_limit))
        asyncio.run_coroutine_threadsafe(download, self._loop).result()

    async def _download(self, file: ChatFile, target: Path, limit: int) -> None:
        _check_size(file.size, limit)
        async with asyncio.timeout(SECONDS), http.client(self._variables, timeout=60) as client:
            link = await self._source.locate(file)
            async with client.stream("GET", link.url, headers=link.headers) as response:
                await _check_status(response, link)
                target.parent.mkdir(parents=True, exist_ok=True)
                with disk.whole(target) as copy:
                    async for chunk in response.aiter_bytes():
                        _check_size(copy.tell() + len(chunk), limit)
                        copy.write(chunk)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Undeliverable(
            phrase("It is over the {limit:.4g} MB that can be fetched from this chat.", limit=limit / MB)
        )


async def _check_status(response: httpx2.Response, link: Link) -> None:
    if response.status_code == 200:
        return
    if link.explain:
        await response.aread()
        link.explain(response)
    kind = Undeliverable if response.status_code in _GONE else ChatError
    raise kind(phrase("The platform answered HTTP {status_code}.", status_code=response.status_code))


def fetch(session: Session, message: Incoming, downloader: Downloader | None) -> Incoming:
    """Return the message once each of its files is on this host or has been refused. Until then, raise NotYet."""
    for number, file in enumerate(message.files):
        target = waiting_files.path(session.home, message.address, file)
        if file.refusal or target.is_file():
            continue
        if not downloader:
            raise NotYet(1)
        pause = file.retry_at - waiting_files.now(session)
        if pause > 0:
            raise NotYet(pause)
        try:
            downloader.save(file, target, session.settings.file_bytes)
        except Exception as error:  # noqa: BLE001 - whatever an SDK raises is this file's failure, and is kept with it
            files = list(message.files)
            files[number] = _after_failure(session, file, error, languages.of_chat(session, message.address))
            return fetch(session, waiting_files.save(session, message._replace(files=tuple(files))), downloader)
    return message


def _after_failure(session: Session, file: ChatFile, error: Exception, language: str) -> ChatFile:
    """Return the file as refused, or with the time of its next try."""
    reason: object = error
    if not isinstance(error, CrewboardError):
        reason = phrase("Its download failed ({error}).", error=http.why_failed(error))
    if isinstance(error, Undeliverable) or file.attempts + 1 >= ATTEMPTS:
        return file._replace(refusal=session.current.mask(translated(reason, language)))
    pause = error.seconds if isinstance(error, Throttled) else 2**file.attempts / 2
    retry_at = waiting_files.now(session) + min(pause, _LONGEST_PAUSE)
    return file._replace(attempts=file.attempts + 1, retry_at=retry_at)
