"""Telegram's Bot API, as far as a polling bot uses it."""

import asyncio
import itertools
import json
import time

from aiohttp import web

from tests.support.chats import BROKEN, DISGUISED, GONE, THROTTLED, FakeChat
from tests.support.chats.formatting import Refused, read_telegram

BOT = {"id": 424242, "is_bot": True, "first_name": "Crew", "username": "crew_bot"}
TOKEN = "424242:AAFakeTokenOfTheLoopbackBot_0123456789"


def refusal(code, description, status=None, **parameters):
    body = {"ok": False, "error_code": code, "description": description}
    return web.json_response(body | ({"parameters": parameters} if parameters else {}), status=status or code)


def result(value):
    return web.json_response({"ok": True, "result": value})


def envelope(message_id, chat, thread=""):
    kind = "supergroup" if chat.startswith("-") else "private"
    topic = {"is_topic_message": True, "message_thread_id": int(thread)} if thread else {}
    return {"message_id": int(message_id), "date": int(time.time()), "chat": {"id": int(chat), "type": kind}, **topic}


def buttons(form):
    rows = json.loads(form.get("reply_markup", "{}")).get("inline_keyboard", [])
    return {key["text"]: key["callback_data"] for row in rows for key in row}


def media(upload):
    """The field of a message that holds this file. A photo comes in several sizes."""
    file = {"file_id": upload.id, "file_unique_id": f"u{upload.id}", "file_size": len(upload.data)}
    if upload.kind == "photo":
        thumbnail = {"file_id": "thumbnail", "file_unique_id": "t", "file_size": 900, "width": 90, "height": 60}
        return {"photo": [thumbnail, file | {"width": 1280, "height": 853}]}
    if upload.kind == "voice":
        return {"voice": file | {"duration": 3, "mime_type": "audio/ogg"}}
    return {"document": file | {"file_name": upload.name, "mime_type": "application/octet-stream"}}


def parts(message, uploads):
    """One message for each file. The caption is on the first of several photos, and on the last of documents."""
    caption = message.pop("text")
    album = {"media_group_id": f"1357{message['message_id']}"} if len(uploads) > 1 else {}
    messages = [message | album | media(upload) | {"message_id": int(upload.id)} for upload in uploads]
    if caption:
        messages[0 if uploads[0].kind == "photo" else -1]["caption"] = caption
    return messages


class Telegram(FakeChat):
    name = "telegram"
    user, stranger = "7001", "7666"
    group, threads = "-1005550001", ("11", "12")

    def __init__(self):
        super().__init__()
        self.unconfirmed = []
        self.forms = []  # the parameters of each accepted send
        self.migrated = {}  # a group's id: that of the supergroup that it became
        self.webhook = False
        self.rival = False  # whether another program polls too, and so ends each long poll
        self.update_ids = itertools.count(500)
        self.presses_expired = False  # as they are when the bot was away for more than a few seconds
        self._allowed = []  # the kinds of update that the bot last asked for; none means all
        self._poll = None
        self._news = asyncio.Event()

    def routes(self):
        return [web.post("/bot{token}/{method}", self._call), web.get(f"/file/bot{TOKEN}/documents/{{id}}", self._file)]

    @property
    def variables(self):
        return {"TELEGRAM_API_URL": self.url, "TELEGRAM_ALLOWED_USERS": self.user, "TELEGRAM_BOT_TOKEN": TOKEN}

    @property
    def connected(self):
        return self._poll is not None

    def write(self, text, chat=None, thread="", **fields):
        """A message exactly as given, which need not address the bot."""
        self.on_loop(self._queue(self._message(self.new_id(), text, self.user, chat or self.user, thread) | fields))

    def _message(self, message_id, text, user, chat, thread):
        message = envelope(message_id, chat, thread)
        message |= {"from": {"id": int(user), "is_bot": False, "first_name": "Ada"}, "text": text}
        if thread:
            opening = {"from": BOT, "forum_topic_created": {"name": "Topic", "icon_color": 0}}
            message["reply_to_message"] = envelope(thread, chat, thread) | opening
        return message

    async def _push(self, said):
        text = said.text
        if said.thread and text.startswith("/kanban"):
            text = text.replace("/kanban", f"/kanban@{BOT['username']}", 1)
        elif said.thread and not said.reply_to:
            text = f"@{BOT['username']} {text}"
        message = self._message(said.id, text, said.user, said.chat, said.thread) | {"date": int(said.time)}
        if said.reply_to:
            message["reply_to_message"] = envelope(said.reply_to, said.chat, said.thread) | {"from": BOT}
        for part in parts(message, said.files) if said.files else [message]:
            await self._queue(part)

    def _describe_file(self, file_id):
        upload = self.uploads.get(file_id)
        if not upload:
            return refusal(400, "Bad Request: invalid file_id")
        if len(upload.data) > 20 << 20:
            return refusal(400, "Bad Request: file is too big")
        return result({"file_id": file_id, "file_unique_id": f"u{file_id}", "file_path": f"documents/{file_id}"})

    async def _file(self, request):
        return await self.serve_upload(request, self.uploads[request.match_info["id"]])

    async def _push_press(self, said):
        press = {"id": said.id, "chat_instance": "1", "data": said.text}
        press["from"] = {"id": int(said.user), "is_bot": False, "first_name": "Ada"}
        press["message"] = envelope(said.reply_to, said.chat, said.thread) | {"from": BOT}
        await self._queue(press, "callback_query")

    async def _queue(self, content, kind="message"):
        if self._allowed and kind not in self._allowed:
            return
        self.unconfirmed.append({"update_id": next(self.update_ids), kind: content})
        self._news.set()

    async def _cut(self):
        if self._poll:
            self._poll.transport.abort()
        self._poll = None

    async def _call(self, request):
        if request.match_info["token"] != TOKEN:
            return refusal(401, "Unauthorized")
        form = await request.post()
        match request.match_info["method"]:
            case "getMe":
                return result(BOT)
            case "getFile":
                return self._describe_file(form["file_id"])
            case "answerCallbackQuery":
                if self.presses_expired:
                    return refusal(400, "Bad Request: query is too old and response timeout expired")
                self.answered_presses.append(form["callback_query_id"])
                return result(True)
            case "getUpdates":
                if "allowed_updates" in form:
                    self._allowed = json.loads(form["allowed_updates"])
                return await self._updates(request, int(form.get("offset", 0)), float(form.get("timeout", 0)))
            case "sendChatAction":
                assert form["action"] == "typing"
                self.typing.append((form["chat_id"], form.get("message_thread_id", "")))
                return result(True)
            case "editMessageText":
                return self._edit(request, form)
            case "sendMessage" | "sendDocument":
                refused = self._refuse(request, form)
                return self._accept(form) if refused is None else refused
        return refusal(404, "Not Found")

    async def _updates(self, request, offset, timeout):
        if self.webhook:
            return refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        if self.rival and timeout:
            return refusal(409, "Conflict: terminated by other getUpdates request")
        self.unconfirmed = [update for update in self.unconfirmed if update["update_id"] >= offset]
        if timeout and not self.unconfirmed:
            self._news.clear()
            self._poll = request
            try:
                await asyncio.wait_for(self._news.wait(), timeout)
            except TimeoutError:
                pass
            finally:
                if self._poll is request:
                    self._poll = None
        return result([update for update in self.unconfirmed if update["update_id"] >= offset][:100])

    def _refuse(self, request, form):
        if moved := self.migrated.get(form["chat_id"]):
            return refusal(400, "Bad Request: group chat was upgraded", migrate_to_chat_id=int(moved))
        if "text" in form and not (form["text"].strip() and len(form["text"].encode("utf-16-le")) <= 2 * 4096):
            return refusal(400, "Bad Request: message is empty or too long")
        if not all(0 < len(words.encode()) <= 64 for words in buttons(form).values()):
            return refusal(400, "Bad Request: BUTTON_DATA_INVALID")
        return self._answer_to(request, self.next_fault(form["chat_id"]))

    def _edit(self, request, form):
        sent = self.find(form["message_id"])
        if fault := self.next_edit_fault():
            return self._answer_to(request, fault)
        if not sent or sent.chat != form["chat_id"]:
            return refusal(400, "Bad Request: message to edit not found")
        if sent.text == form["text"]:
            return refusal(400, "Bad Request: message is not modified: specified new message content is the same")
        self.rewrite(sent, form["text"])
        return result(envelope(sent.id, sent.chat, sent.thread) | {"from": BOT})

    def _answer_to(self, request, fault):
        return {
            None: None,
            THROTTLED: refusal(429, "Too Many Requests: retry after 1", retry_after=1),
            BROKEN: web.Response(status=502, text=f"No upstream for {request.path}"),
            DISGUISED: refusal(500, "Internal Server Error", status=200),
            GONE: refusal(403, "Forbidden: bot was blocked by the user"),
        }[fault]

    def _accept(self, form):
        if "document" in form:
            with form["document"].file as file:
                content = {"file_name": form["document"].filename, "data": file.read()}
            if not content["data"]:
                return refusal(400, "Bad Request: file must be non-empty")
        else:
            try:
                content = self.read(read_telegram, form["text"], json.loads(form.get("entities", "[]")))
            except Refused as error:
                return refusal(400, f"Bad Request: {error}")
            content["buttons"] = buttons(form)
        self.forms.append({**form, "entities": json.loads(form.get("entities", "[]"))})
        sent = self.record(form["chat_id"], form.get("message_thread_id", ""), **content)
        return result(envelope(sent.id, sent.chat, sent.thread) | {"from": BOT})
