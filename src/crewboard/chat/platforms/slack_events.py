"""Reading Slack's messages, commands and presses."""

import asyncio
import logging
import re
import time

from slack_sdk.web.async_client import AsyncWebClient

from crewboard.chat.platforms import slack_files
from crewboard.chat.platforms.slack_api import Json, Refused, explained
from crewboard.domain.chat import Address, ChatFile, Incoming
from crewboard.domain.platforms import ChatError

log = logging.getLogger(__name__)
_WRITTEN = (None, "file_share", "thread_broadcast", "me_message")  # the other subtypes are edits, joins and the like
_SLACKBOT = "USLACKBOT"
_MARKUP = re.compile(r"<((?:[@#!]|\w+:)[^<>|]+)(?:\|([^<>]*))?>")
_MESSAGE_KEY = re.compile(r"\w+/(\d+\.\d+)")
_LOOKUP_SECONDS = 1  # Slack waits three for the acknowledgement


class Reader:
    """Makes an `Incoming` of what is meant for the bot with this user id."""

    def __init__(self, web: AsyncWebClient, bot: str) -> None:
        self._web = web
        self._bot = bot
        self._mention = re.compile(rf"<@{bot}(?:\|[^>]*)?>\s?")
        self._names: dict[str, str] = {}

    async def message(self, channel: str, message: Json) -> Incoming | None:
        """Read a message. Its key is the same in the history, and in both of the events that a mention raises."""
        user = message.get("user")
        if (
            not user
            or user in (self._bot, _SLACKBOT)
            or message.get("bot_id")
            or message.get("subtype") not in _WRITTEN
        ):
            return None
        text = message.get("text") or ""
        root = _root(message)
        root_writer = message.get("parent_user_id") or message.get("root", {}).get("user")
        # Slack's only way to reply to a message is a thread under it.
        is_reply = bool(root) and root_writer == self._bot
        if not (is_reply or channel.startswith("D") or self._mention.search(text)):
            return None
        return Incoming(
            Address("slack", channel, "" if is_reply else root),
            f"{channel}/{message['ts']}",
            user,
            await self._name(user),
            _as_typed(self._mention.sub("", text)).strip(),
            root or None,
            sent_at=float(message["ts"]),
            files=tuple([await self._file(file) for file in message.get("files", ())]),
            is_private=channel.startswith("D"),
        )

    async def press(self, payload: Json) -> Incoming | None:
        if payload.get("type") != "block_actions" or "message" not in payload:
            return None
        action = payload["actions"][0]
        user = payload["user"]["id"]
        address = Address("slack", payload["channel"]["id"], _root(payload["message"]))
        key = f"press/{user}/{action['action_ts']}"
        return Incoming(address, key, user, await self._name(user), action.get("value", ""), payload["message"]["ts"])

    async def command(self, payload: Json) -> Incoming | None:
        """Read a slash command. It can be typed in any chat, and counts only where the bot can answer."""
        if not await self._is_in(payload["channel_id"]):
            return None
        address = Address("slack", payload["channel_id"])
        user = payload["user_id"]
        text = f"/kanban {_as_typed(payload.get('text', ''))}".strip()
        key = f"command/{payload['trigger_id']}"
        return Incoming(address, key, user, await self._name(user), text, sent_at=time.time())

    async def _is_in(self, channel: str) -> bool:
        try:
            about = await self._look_up("conversations.info", channel=channel)
        except ChatError as error:
            return not (isinstance(error, Refused) and error.error == "channel_not_found")
        return bool(about["channel"].get("is_member", True))  # a direct chat does not say

    async def _name(self, user: str) -> str:
        if user not in self._names:
            try:
                profile = (await self._look_up("users.info", user=user))["user"]["profile"]
            except ChatError as error:
                log.warning("Slack did not give the name of %s. %s", user, error)
                return user
            self._names[user] = profile.get("display_name") or profile.get("real_name") or user
        return self._names[user]

    async def _file(self, file: Json) -> ChatFile:
        if file.get("file_access") == "check_file_info":  # in a channel shared with another company, only its id comes
            try:
                file = (await self._look_up("files.info", file=file["id"]))["file"]
            except ChatError as error:
                log.warning("Slack did not describe the file %s. %s", file["id"], error)
        return slack_files.read(file)

    async def _look_up(self, method: str, **arguments: str) -> Json:
        with explained():
            async with asyncio.timeout(_LOOKUP_SECONDS):
                answer = await self._web.api_call(method, http_verb="GET", params=arguments)
        assert isinstance(answer.data, dict)
        return answer.data


def timestamp_in(key: str) -> str | None:
    """Return the id of the message with this key. A command and a press have none."""
    found = _MESSAGE_KEY.fullmatch(key)
    return found[1] if found else None


def _root(message: Json) -> str:
    """Return the first message of its thread, or "" if it is outside threads or is that message."""
    root: str = message.get("thread_ts") or ""
    return "" if root == message["ts"] else root


def _as_typed(text: str) -> str:
    """Undo Slack's links, mentions and three escapes."""
    return _MARKUP.sub(_shown, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _shown(found: re.Match[str]) -> str:
    target, label = found.groups()
    if target[0] in "@#!":
        sign = "#" if target[0] == "#" else "@"
        return sign + (label or target[1:]).removeprefix(sign)
    if not label:
        return target
    # Slack makes a link of anything like a host's name, such as main.py.
    is_automatic = label in (target, re.sub(r"^\w+:(//)?", "", target))
    return label if is_automatic else f"{label} ({target})"
