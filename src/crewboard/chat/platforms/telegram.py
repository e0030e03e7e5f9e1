"""Telegram, by long polling. The SDK's own poller is not used: it confirms an update before it has been handled."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path

from crewboard.chat.formatting import telegram as formatting
from crewboard.domain.chat import Address, Button, ChatFile, Incoming
from crewboard.domain.extras import extra
from crewboard.domain.formatted import Span
from crewboard.domain.platforms import Backlog, ChatError, Link, Receive, Throttled, Undeliverable, fitting
from crewboard.network import http, proxies
from crewboard.settings.platforms import TELEGRAM

with extra("telegram"):
    from telegram import (
        Bot,
        CallbackQuery,
        InlineKeyboardButton,
        InlineKeyboardMarkup,
        LinkPreviewOptions,
        MaybeInaccessibleMessage,
        Message,
        MessageEntity,
        Update,
        User,
        error,
    )
    from telegram.constants import ChatAction, ChatType
    from telegram.request import HTTPXRequest

    from crewboard.chat.platforms import telegram_files

log = logging.getLogger(__name__)

POLL_SECONDS = 30
UPLOAD_SECONDS = 300
_TYPING_SECONDS = 4  # Telegram shows it for five
_NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
_UPDATES = ("message", "callback_query")
_TOKEN = re.compile(r"\d+:[\w-]+", re.ASCII)
_COMMAND = re.compile(r"(\s*/\w+)(?:@(\w+))?", re.ASCII)


class Telegram:
    text_limit = formatting.TEXT_LIMIT
    file_limit = 50_000_000
    download_limit = telegram_files.LIMIT

    def __init__(self, token: str, root: str, proxy: proxies.Proxy | None) -> None:
        self._http = HTTPXRequest(
            read_timeout=20,
            write_timeout=20,
            media_write_timeout=UPLOAD_SECONDS,
            proxy=proxy.url if proxy else None,
            httpx_kwargs={"trust_env": False, "verify": http.tls(), "headers": proxy and proxy.headers_for(root)},
        )
        self._bot = Bot(token, f"{root}/bot", f"{root}/file/bot", request=self._http, get_updates_request=self._http)

    async def listen(self, receive: Receive, ready: Callable[[], object], backlog: Backlog | None = None) -> None:
        with self._explained():
            me = await self._bot.get_me()
            updates = await self._bot.get_updates(timeout=0, allowed_updates=_UPDATES)
        await self._pass_on_all(updates, me, receive)
        ready()  # only now, so that an album which a restart cut in two is whole
        while True:
            # An offset confirms all before it. None is kept, because ids start anew after an idle week.
            offset = updates[-1].update_id + 1 if updates else None
            with self._explained():
                updates = await self._bot.get_updates(offset, timeout=POLL_SECONDS, allowed_updates=_UPDATES)
            await self._pass_on_all(updates, me, receive)

    async def send(self, to: Address, text: str, key: str, buttons: Sequence[Button] = ()) -> str:
        return await self.send_formatted(to, [Span(text)], key, buttons)

    def fits(self, spans: Sequence[Span]) -> bool:
        return formatting.fits(spans)

    async def send_formatted(self, to: Address, spans: Sequence[Span], key: str, buttons: Sequence[Button] = ()) -> str:
        keys = [InlineKeyboardButton(label, callback_data=words) for label, words in fitting(buttons)]
        keyboard = InlineKeyboardMarkup.from_column(keys) if keys else None
        method = partial(
            self._bot.send_message,
            text=formatting.text(spans),
            entities=[MessageEntity(**entity) for entity in formatting.entities(spans)],
            link_preview_options=_NO_PREVIEW,
            reply_markup=keyboard,
        )
        return await self._post(to, method)

    async def send_file(self, to: Address, path: Path, key: str) -> str:
        data = await asyncio.to_thread(path.read_bytes)
        return await self._post(
            to, partial(self._bot.send_document, document=data, filename=path.name, read_timeout=UPLOAD_SECONDS)
        )

    async def keep_typing(self, to: Address, message_key: str) -> None:
        thread = int(to.thread_id) if to.thread_id else None
        while True:
            with self._explained():
                await self._bot.send_chat_action(to.chat_id, ChatAction.TYPING, message_thread_id=thread)
            await asyncio.sleep(_TYPING_SECONDS)

    async def send_editable(self, to: Address, text: str, key: str) -> str:
        method = partial(self._bot.send_message, text=text, link_preview_options=_NO_PREVIEW, disable_notification=True)
        return await self._post(to, method)

    async def edit(self, to: Address, message_id: str, text: str) -> None:
        with self._explained():
            try:
                await self._bot.edit_message_text(text, to.chat_id, int(message_id), link_preview_options=_NO_PREVIEW)
            except error.ChatMigrated:
                raise Undeliverable("The group has become a supergroup, in which its messages have new ids.") from None
            except error.BadRequest as failure:
                if "not modified" not in failure.message:
                    raise

    async def locate(self, file: ChatFile) -> Link:
        with self._explained():
            return await telegram_files.locate(self._bot, file)

    async def close(self) -> None:
        await self._http.shutdown()

    async def _pass_on_all(self, updates: Sequence[Update], me: User, receive: Receive) -> None:
        for update in updates:
            if update.message:
                await self._pass_on(update.message, me, receive)
            if update.callback_query:
                await self._pass_on_press(update.callback_query, me, receive)

    async def _pass_on(self, message: Message, me: User, receive: Receive) -> None:
        is_from_person = message.from_user and not message.from_user.is_bot
        if is_from_person and (message.media_group_id or _is_for_bot(message, me)):
            await asyncio.to_thread(receive, _incoming(message, me))

    async def _pass_on_press(self, press: CallbackQuery, me: User, receive: Receive) -> None:
        """Store a press, then stop the button's spinner. Telegram refuses that for a press that had to wait."""
        if press.message and press.data:
            await asyncio.to_thread(
                receive,
                Incoming(
                    _address(press.message),
                    f"{me.id}:press:{press.id}",
                    str(press.from_user.id),
                    _name(press.from_user),
                    press.data,
                    str(press.message.message_id),
                ),
            )
        try:
            with self._explained():
                await self._bot.answer_callback_query(press.id)
        except ChatError as failure:
            log.warning("A button's press was stored but not acknowledged. %s", failure)

    async def _post(self, to: Address, method: Callable[..., Awaitable[Message]]) -> str:
        with self._explained():
            try:
                message = await method(to.chat_id, message_thread_id=to.thread_id or None)
            except error.ChatMigrated as moved:
                message = await method(moved.new_chat_id)
        return str(message.message_id)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn the SDK's errors into ours. The causes are dropped: they may quote a URL, which holds the token."""
        try:
            yield
        except error.RetryAfter as failure:
            pause = failure.retry_after
            raise Throttled(pause.total_seconds() if isinstance(pause, timedelta) else pause) from None
        except error.TelegramError as failure:
            raise _explain(failure, failure.message.replace(self._bot.token, "[token]")[:300]) from None
        except KeyError:  # the SDK looks for a result in every HTTP 200
            raise ChatError("Telegram answered with an error in place of a result.") from None


def _explain(failure: error.TelegramError, said: str) -> ChatError:
    match failure:
        case error.Conflict() if "webhook" in said.lower():
            return ChatError(
                "This Telegram bot has a webhook, so it cannot be polled. "
                "Remove it with the Bot API's deleteWebhook, or give Crewboard a bot of its own."
            )
        case error.Conflict():
            return ChatError(
                "Another program is polling this Telegram bot, and takes some of its messages. "
                "Stop that program, or give Crewboard a bot of its own."
            )
        case error.InvalidToken():
            return ChatError("Telegram does not know this bot. Check TELEGRAM_BOT_TOKEN, and TELEGRAM_API_URL if set.")
        case error.Forbidden() | error.BadRequest():
            return Undeliverable(f"Telegram refused: {said}")
    return ChatError(f"The call to Telegram failed: {said}")


def _is_for_bot(message: Message, me: User) -> bool:
    text = message.text or message.caption or ""
    command = _COMMAND.match(text)
    if command:
        return not command[2] or command[2].lower() == str(me.username).lower()
    return bool(message.chat.type == ChatType.PRIVATE or _mention_of(me).search(text) or _answered(message, me))


def _mention_of(me: User) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)@{me.username}\b[,:]? ?", re.ASCII | re.IGNORECASE)


def _answered(message: Message, me: User) -> str | None:
    """Return the id of the bot's message that this one replies to."""
    quoted = message.reply_to_message
    # In a topic, a message that answers nothing is given as a reply to the topic's creation.
    if not quoted or quoted.forum_topic_created or quoted.from_user != me:
        return None
    return str(quoted.message_id)


def _incoming(message: Message, me: User) -> Incoming:
    sender = message.from_user
    assert sender
    text = message.text or message.caption or ""
    command = _COMMAND.match(text)
    if command:
        text = command[1] + text[command.end() :]
    return Incoming(
        _address(message),
        f"{me.id}:{message.chat_id}:{message.message_id}",
        str(sender.id),
        _name(sender),
        _mention_of(me).sub("", text).strip(),
        _answered(message, me),
        sent_at=message.date.timestamp(),
        files=telegram_files.of(message),
        album=message.media_group_id or "",
        is_overheard=not _is_for_bot(message, me),
        app_language=sender.language_code or "",
    )


def _address(message: MaybeInaccessibleMessage) -> Address:
    if isinstance(message, Message) and message.is_topic_message:
        return Address("telegram", str(message.chat.id), str(message.message_thread_id))
    return Address("telegram", str(message.chat.id))


def _name(user: User) -> str:
    return user.username or user.full_name


def connect(variables: Mapping[str, str]) -> Telegram:
    token = variables.get("TELEGRAM_BOT_TOKEN", "").strip()
    if not _TOKEN.fullmatch(token):
        raise ChatError("TELEGRAM_BOT_TOKEN is not a bot's token. Copy it from @BotFather; it looks like 123456:AbC…")
    # Both log URLs or error pages, and with them the token.
    logging.getLogger("httpx").setLevel(logging.WARNING)
    logging.getLogger("telegram").setLevel(logging.CRITICAL)
    root = TELEGRAM.root(variables)
    return Telegram(token, root, proxies.for_url(root, variables))
