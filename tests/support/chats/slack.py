"""Slack's Web API, file host and Socket Mode. Every address that it hands out is its own."""

import html
import json
import re
import time
from collections import deque
from uuid import uuid4

from aiohttp import web

from tests.support.chats import BROKEN, DISGUISED, GONE, THROTTLED, FakeChat
from tests.support.chats.formatting import Refused, read_slack

BOT, BOT_TOKEN, APP_TOKEN = "U0BOT", "xoxb-fake-bot-token", "xapp-fake-app-token"
# The scopes that each method needs, for every kind of chat.
HISTORY = ("channels:history", "groups:history", "im:history", "mpim:history")
CHATS = ("channels:read", "groups:read", "im:read", "mpim:read")
SCOPES = {
    "chat.postMessage": ("chat:write",),
    "chat.update": ("chat:write",),
    "conversations.history": HISTORY,
    "conversations.info": CHATS,
    "conversations.replies": HISTORY,
    "files.completeUploadExternal": ("files:write",),
    "files.getUploadURLExternal": ("files:write",),
    "files.info": ("files:read",),
    "reactions.add": ("reactions:write",),
    "reactions.remove": ("reactions:write",),
    "users.conversations": CHATS,
    "users.info": ("users:read",),
}


def ok(**fields):
    return web.json_response({"ok": True, **fields})


def error(name, **fields):
    return web.json_response({"ok": False, "error": name, **fields})


def failure(fault):
    if fault == THROTTLED:
        return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": "1"})
    if fault == BROKEN:
        return web.Response(status=503, text="<h1>Service Unavailable</h1>", content_type="text/html")
    return error({DISGUISED: "internal_error", GONE: "channel_not_found"}[fault])


def page(field, items, arguments):
    start = int(arguments.get("cursor") or 0)
    end = start + min(int(arguments.get("limit", 100)), 999)
    return ok(**{field: items[start:end]}, response_metadata={"next_cursor": str(end) if end < len(items) else ""})


def accepts(buttons):
    return (
        len(buttons) <= 25
        and all(0 < len(one["text"]["text"]) <= 75 and 0 < len(one["value"]) <= 2000 for one in buttons)
        and len({one["action_id"] for one in buttons}) == len(buttons)
    )


class Slack(FakeChat):
    name = "slack"
    user = "U0ADA"
    stranger = "U0EVE"
    group = "C0CREW"
    threads = ("1700000001.000100", "1700000002.000100")
    voice_suffix = ".m4a"

    def __init__(self):
        super().__init__()
        self.posts = []  # the arguments of each accepted message
        self.acknowledged = {}  # envelope id: the payload of its answer
        self.unacknowledged = {}  # envelope id: envelope. They are delivered again to the next connection
        self.connections = 0
        self.reactions = set()
        self.scopes = {scope for needed in SCOPES.values() for scope in needed}
        self.history_faults = deque()  # what the next requests for history meet
        self.file_fields = {}  # what overrides each file's description
        self._history = {self.group: {root: {"ts": root, "user": self.user, "text": "Topic"} for root in self.threads}}
        self._socket = None
        self._tickets = set()
        self._incomplete = {}  # file id: the upload so far
        self._presses = {}  # envelope id: the id of its Said
        self._last_time = 0

    @property
    def variables(self):
        tokens = {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN}
        return tokens | {"SLACK_API_URL": self.url, "SLACK_ALLOWED_USERS": self.user}

    @property
    def connected(self):
        return self._socket is not None

    def private_chat(self, user):
        return f"D{user[1:]}"

    def new_id(self):
        """A message's id is its time."""
        self._last_time = now = max(self._last_time + 1, time.time_ns() // 1000 - 1)
        return f"{now // 10**6}.{now % 10**6:06}"

    def routes(self):
        return [
            web.route("*", "/api/{method}", self._api),
            web.get("/link/", self._link),
            web.post("/upload/v1/{id}", self._upload),
            web.get("/files-pri/T0-{id}/download/file", self._download),
        ]

    def post(self, text, *, channel=None, **fields):
        """A message exactly as Slack gives it, in the group unless `channel` says otherwise. Returns its id."""
        message = {"type": "message", "ts": self.new_id(), "user": self.user, "text": text} | fields
        self.on_loop(self._announce(channel or self.group, message))
        return message["ts"]

    def slash(self, text, channel):
        """The allowed person types /kanban. Returns the envelope's id."""
        payload = {"command": "/kanban", "text": html.escape(text, quote=False), "trigger_id": uuid4().hex}
        payload |= {"channel_id": channel, "user_id": self.user, "user_name": "ada"}
        return self.on_loop(self._send("slash_commands", payload))

    def disconnect(self, reason):
        self.on_loop(self._socket.send_json({"type": "disconnect", "reason": reason}))

    def lose_undelivered(self):
        """Give the events up, as Slack does after its last retry. Their messages stay in the history."""
        self.unacknowledged.clear()

    async def _push(self, said):
        """A direct "/kanban …" stands for one typed after a space, which Slack sends as an ordinary message."""
        text = html.escape(said.text, quote=False)
        message = {"type": "message", "ts": said.id, "user": said.user, "text": text}
        if said.thread:
            message |= {"text": f"<@{BOT}> {text}", "thread_ts": said.thread, "parent_user_id": self.user}
        elif said.reply_to:
            message |= {"thread_ts": said.reply_to, "parent_user_id": BOT}
        if said.files:
            message |= {"subtype": "file_share", "files": [self._file(upload) for upload in said.files]}
        await self._announce(said.chat, message)

    async def _announce(self, channel, message):
        """A mention in a channel raises two events, each with an id of its own."""
        self._history.setdefault(channel, {})[message["ts"]] = message
        is_mention = f"<@{BOT}>" in message["text"] and channel == self.group
        for kind in ["app_mention", "message"] if is_mention else ["message"]:
            event = message | {"type": kind, "channel": channel}
            payload = {"type": "event_callback", "event_id": f"Ev{kind}{message['ts']}", "event": event}
            await self._send("events_api", payload)

    async def _push_press(self, said):
        action = {"type": "button", "action_id": "a", "value": said.text, "action_ts": said.id}
        payload = {"type": "block_actions", "user": {"id": said.user}, "channel": {"id": said.chat}}
        payload |= {"message": self._with_replies(said.chat, self._history[said.chat][said.reply_to])}
        envelope_id = uuid4().hex
        self._presses[envelope_id] = said.id
        await self._send("interactive", payload | {"actions": [action]}, envelope_id)

    async def _send(self, kind, payload, envelope_id=None):
        envelope = {"type": kind, "envelope_id": envelope_id or uuid4().hex, "payload": payload}
        if kind == "events_api":  # a command or a press is never repeated
            self.unacknowledged[envelope["envelope_id"]] = envelope
        if self._socket is not None:
            await self._socket.send_json(envelope)
        return envelope["envelope_id"]

    async def _cut(self):
        socket, self._socket = self._socket, None
        if socket is not None:
            await socket.close()

    async def _link(self, request):
        self._tickets.remove(request.query["ticket"])  # an address works once
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": 1})
        self._socket = socket
        self.connections += 1
        try:
            for envelope in list(self.unacknowledged.values()):
                await socket.send_json(envelope | {"retry_attempt": 1, "retry_reason": "timeout"})
            async for frame in socket:
                envelope_id = frame.json()["envelope_id"]
                self.acknowledged[envelope_id] = frame.json().get("payload")
                self.unacknowledged.pop(envelope_id, None)
                if envelope_id in self._presses:
                    self.answered_presses.append(self._presses[envelope_id])
        finally:
            if self._socket is socket:
                self._socket = None
        return socket

    async def _api(self, request):
        method = request.match_info["method"]
        body = await request.json() if request.content_type == "application/json" else await request.post()
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in (BOT_TOKEN, APP_TOKEN):
            return error("invalid_auth")
        if (token == APP_TOKEN) != (method == "apps.connections.open"):
            return error("not_allowed_token_type")
        if missing := set(SCOPES.get(method, ())) - self.scopes:
            return error("missing_scope", needed=",".join(sorted(missing)))
        if method in ("conversations.history", "conversations.replies") and self.history_faults:
            return failure(self.history_faults.popleft())
        return getattr(self, "_" + method.replace(".", "_").lower())({**request.query, **body})

    def _auth_test(self, arguments):
        return ok(user_id=BOT, bot_id="B0BOT", team_id="T0")

    def _apps_connections_open(self, arguments):
        ticket = uuid4().hex
        self._tickets.add(ticket)
        return ok(url=f"{self.url.replace('http', 'ws')}/link/?ticket={ticket}")

    def _users_info(self, arguments):
        return ok(user={"profile": {"display_name": "", "real_name": arguments["user"][2:].title()}})

    def _users_conversations(self, arguments):
        return page("channels", [{"id": channel} for channel in self._history], arguments)

    def _conversations_info(self, arguments):
        channel = arguments["channel"]
        if channel.startswith("C"):
            return ok(channel={"id": channel, "is_member": channel == self.group})
        if channel in map(self.private_chat, (self.user, self.stranger)):
            return ok(channel={"id": channel, "is_im": True})
        return error("channel_not_found")

    def _replies(self, channel, root):
        return [one for _, one in sorted(self._history[channel].items()) if one.get("thread_ts") == root]

    def _with_replies(self, channel, message):
        replies = self._replies(channel, message["ts"])
        return message | {"thread_ts": message["ts"], "latest_reply": replies[-1]["ts"]} if replies else message

    def _conversations_history(self, arguments):
        """It lists the newest first, and leaves out what is inside threads."""
        channel = arguments["channel"]
        messages = [one for _, one in sorted(self._history[channel].items(), reverse=True) if "thread_ts" not in one]
        return page("messages", [self._with_replies(channel, one) for one in messages], arguments)

    def _conversations_replies(self, arguments):
        """The thread's first message comes whatever `oldest` says."""
        channel, root = arguments["channel"], arguments["ts"]
        if root not in self._history[channel]:
            return error("thread_not_found")
        replies = [one for one in self._replies(channel, root) if one["ts"] > arguments.get("oldest", "")]
        return page("messages", [self._with_replies(channel, self._history[channel][root]), *replies], arguments)

    def _content(self, arguments):
        """What a message shows. Raises Refused with the name of Slack's error."""
        assert not re.search("[<>]", arguments["text"]), "a notification's text can ping people too"
        if len(arguments["text"]) > 4000:
            raise Refused("msg_too_long")
        if len(json.dumps(arguments["blocks"], ensure_ascii=False)) > 13000:
            raise Refused("msg_blocks_too_long")
        rich_text, *rows = arguments["blocks"]
        buttons = [button for row in rows for button in row["elements"]]
        if not accepts(buttons):
            raise Refused("invalid_blocks")
        return self.read(read_slack, rich_text) | {"buttons": {one["text"]["text"]: one["value"] for one in buttons}}

    def _keep(self, channel, thread, **content):
        sent = self.record(channel, thread or "", **content)
        message = {"type": "message", "ts": sent.id, "user": BOT, "bot_id": "B0BOT", "text": sent.text}
        self._history.setdefault(channel, {})[sent.id] = message | ({"thread_ts": thread} if thread else {})
        return sent

    def _chat_postmessage(self, arguments):
        if fault := self.next_fault(arguments["channel"]):
            return failure(fault)
        try:
            content = self._content(arguments)
        except Refused as refusal:
            return error(str(refusal))
        self.posts.append(arguments)
        sent = self._keep(arguments["channel"], arguments.get("thread_ts"), **content)
        return ok(channel=sent.chat, ts=sent.id)

    def _chat_update(self, arguments):
        sent = self.find(arguments["ts"])
        if fault := self.next_edit_fault():
            return failure(fault)
        if not sent or sent.chat != arguments["channel"]:
            return error("message_not_found")
        self.rewrite(sent, self._content(arguments)["text"])
        return ok(channel=sent.chat, ts=sent.id)

    def _reactions_add(self, arguments):
        channel, timestamp = arguments["channel"], arguments["timestamp"]
        if timestamp in self.reactions:
            return error("already_reacted")
        self.reactions.add(timestamp)
        self.typing.append((channel, self._history[channel][timestamp].get("thread_ts", "")))
        return ok()

    def _reactions_remove(self, arguments):
        if arguments["timestamp"] not in self.reactions:
            return error("no_reaction")
        self.reactions.remove(arguments["timestamp"])
        return ok()

    def _files_getuploadurlexternal(self, arguments):
        if not int(arguments["length"]):
            return error("missing_argument")
        file_id = f"F{uuid4().hex}"
        self._incomplete[file_id] = {"file_name": arguments["filename"]}
        return ok(file_id=file_id, upload_url=f"{self.url}/upload/v1/{file_id}")

    async def _upload(self, request):
        self._incomplete[request.match_info["id"]]["data"] = data = await request.read()
        return web.Response(text=f"OK - {len(data)}")

    def _files_completeuploadexternal(self, arguments):
        (file,) = json.loads(arguments["files"])
        if fault := self.next_fault(arguments["channel_id"]):
            return failure(fault)
        self._keep(arguments["channel_id"], arguments.get("thread_ts"), **self._incomplete.pop(file["id"]))
        return ok(files=[file])

    def _file(self, upload):
        name = {"photo": "image.png", "voice": "audio_message.m4a"}.get(upload.kind, upload.name)
        url = f"{self.url}/files-pri/T0-{upload.id}/download/file"
        about = {"id": upload.id, "name": name, "size": len(upload.data), "is_external": False}
        if upload.kind == "voice":
            about |= {"subtype": "slack_audio", "mimetype": "video/mp4"}
        return about | {"url_private": url, "url_private_download": url} | self.file_fields

    def _files_info(self, arguments):
        upload = self.uploads.get(arguments["file"])
        return ok(file=self._file(upload)) if upload else error("file_deleted")

    async def _download(self, request):
        if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}":
            raise web.HTTPFound(f"{self.url}/?redir=files-pri")
        return await self.serve_upload(request, self.uploads[request.match_info["id"]])
