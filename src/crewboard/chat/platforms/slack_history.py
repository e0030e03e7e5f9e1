"""Finding what was written while the gateway was down. Slack gives an event up after a few minutes."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from decimal import Decimal

from slack_sdk.web.async_client import AsyncWebClient

from crewboard.chat.platforms.slack_api import Json, Refused, explained
from crewboard.chat.platforms.slack_events import Reader
from crewboard.domain.platforms import Backlog, Throttled

log = logging.getLogger(__name__)
PAGE = 200
OLDER_MESSAGES = 500  # of each chat, whose threads are looked at for new replies
_KNOWN_CHATS = 20  # whose threads are read however old. Each costs one of about 50 requests a minute


def position_of(timestamp: str) -> int:
    """Return a message's time in microseconds."""
    return int(Decimal(timestamp) * 1_000_000)


async def catch_up(web: AsyncWebClient, reader: Reader, backlog: Backlog) -> None:
    """Store what was written to the bot since it last listened. The first time, its past is left alone."""
    began = time.time_ns() // 1000
    after = await asyncio.to_thread(backlog.position)
    if after is None:
        await asyncio.to_thread(backlog.advance, began)
        return
    known = await asyncio.to_thread(backlog.chats, _KNOWN_CHATS)
    newest = after
    async for chat in _items(web, "users.conversations", "channels", types="public_channel,private_channel,mpim,im"):
        threads = {one.thread_id for one in known if one.chat_id == chat["id"] and one.thread_id}
        for message in await _missed(web, chat["id"], threads, after):
            if incoming := await reader.message(chat["id"], message):
                await asyncio.to_thread(backlog.receive, incoming)
            newest = max(newest, position_of(message["ts"]))
    # What came after it began may be in a chat that had been read by then.
    await asyncio.to_thread(backlog.advance, min(newest, began))


async def _missed(web: AsyncWebClient, channel: str, known_threads: set[str], after: int) -> list[Json]:
    """Return the chat's new messages with those in its threads, oldest first."""
    found = []
    threads = set(known_threads)
    older = 0
    async for message in _items(web, "conversations.history", "messages", channel=channel):  # the newest comes first
        if position_of(message.get("latest_reply", "0")) > after:
            threads.add(message["ts"])
        else:
            threads.discard(message["ts"])
        found.append(message)
        older += position_of(message["ts"]) <= after
        if older >= OLDER_MESSAGES:
            break
    oldest = str(Decimal(after).scaleb(-6))
    for thread in threads:
        replies = _items(web, "conversations.replies", "messages", channel=channel, ts=thread, oldest=oldest)
        found += [reply async for reply in replies]
    by_position = {position_of(message["ts"]): message for message in found}
    return [by_position[position] for position in sorted(by_position) if position > after]


async def _items(web: AsyncWebClient, method: str, field: str, **arguments: str) -> AsyncIterator[Json]:
    """Yield a list page by page. A rate limit is waited out here, since starting over would meet it again."""
    while True:
        try:
            with explained():
                page = await web.api_call(method, http_verb="GET", params={**arguments, "limit": PAGE})
        except Throttled as throttled:
            await asyncio.sleep(throttled.seconds)
            continue
        except Refused as refusal:
            place = arguments.get("channel", "Slack")
            log.warning("What was written in %s while the gateway was down may be missed. %s", place, refusal)
            return
        for item in page[field]:
            yield item
        arguments["cursor"] = (page["response_metadata"] or {}).get("next_cursor", "")
        if not arguments["cursor"]:
            return
