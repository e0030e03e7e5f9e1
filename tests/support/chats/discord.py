"""Discord's REST API and gateway. Every address that it hands out, for connecting or resuming, is its own."""

import json
import re
import time
from datetime import UTC, datetime

from aiohttp import web

from tests.support.chats import BROKEN, DISGUISED, GONE, THROTTLED, FakeChat
from tests.support.chats.formatting import Refused, read_discord

BOT, GUILD, TOKEN = "900000000000000001", "900000000000000002", "fake.discord.token"
PRIVILEGED = 1 << 1 | 1 << 8 | 1 << 15
TIME = "2026-01-01T00:00:00+00:00"
EPOCH = 1420070400  # of Discord's ids
FAULTS = {
    THROTTLED: (429, {"message": "You are being rate limited.", "retry_after": 0.1, "global": False}),
    BROKEN: (503, {"message": "Service unavailable", "code": 0}),
    DISGUISED: (200, {"message": "Something went wrong", "code": 0}),
    GONE: (403, {"message": "Missing Access", "code": 50001}),
}


def answer(body, status=200):
    """The SDK wants a Content-Type with no charset, and takes a 429 without Via for a ban."""
    headers = {"Content-Type": "application/json", "Via": "1.1 google"}
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


def person(user):
    return {"id": user, "username": f"user{user}", "discriminator": "0", "avatar": None, "bot": user == BOT}


def accepts(rows):
    """Whether a message's rows of buttons are within Discord's limits."""
    buttons = [button for row in rows for button in row["components"]]
    return (
        len(rows) <= 5
        and all(len(row["components"]) <= 5 for row in rows)
        and all(0 < len(button["label"]) <= 80 and len(button["custom_id"]) <= 100 for button in buttons)
        and len({button["custom_id"] for button in buttons}) == len(buttons)
    )


class Discord(FakeChat):
    name = "discord"
    user = "100000000000000001"
    stranger = "100000000000000002"
    group = "300000000000000001"
    threads = ("400000000000000001", "400000000000000002")

    def __init__(self):
        super().__init__()
        self.posts = []  # the JSON of each accepted send
        self.commands = []
        self.acknowledged = {}  # interaction id: the JSON of its answer
        self.identified = 0
        self._nonces = {}
        self._socket = None
        self._events = []  # of this session, to replay when it is resumed
        self._early = []
        self._history = {}  # channel id: {message id: message}
        self.pages = 0  # how many pages of history have been asked for
        self.hidden = set()  # the channels that the bot may no longer see
        self.no_history = set()  # those in which it lacks Read Message History
        self.archived = set()  # of the threads

    @property
    def variables(self):
        return {"DISCORD_BOT_TOKEN": TOKEN, "DISCORD_API_URL": self.url, "DISCORD_ALLOWED_USERS": self.user}

    @property
    def connected(self):
        return self._socket is not None

    def private_chat(self, user):
        return f"2{user[1:]}"

    def new_id(self, seconds_ago=0):
        """An id holds the time at which it was made."""
        milliseconds = int((time.time() - seconds_ago - EPOCH) * 1000)
        return str((milliseconds << 22) + int(super().new_id()))

    def routes(self):
        def api(method, path, handler):
            async def authorised(request):
                if request.headers.get("Authorization") != f"Bot {TOKEN}":
                    return answer({"message": "401: Unauthorized", "code": 0}, 401)
                return await handler(request)

            return web.route(method, f"/api/v10{path}", authorised)

        def get(path, body):
            async def handler(request):
                return answer(body(**request.match_info))

            return api("GET", path, handler)

        application = {"id": BOT, "name": "crew", "description": "", "icon": None, "verify_key": ""}
        application |= {"bot_public": False, "bot_require_code_grant": False, "owner": person(self.user)}
        return [
            get("/users/@me", lambda: person(BOT)),
            get("/oauth2/applications/@me", lambda: application),
            get("/gateway/bot", lambda: {"url": self._gateway_url, "shards": 1, "session_start_limit": {}}),
            get("/users/@me/guilds", lambda: [{"id": GUILD, "name": "crew"}]),
            api("POST", "/users/@me/channels", self._open_private),
            get(f"/guilds/{GUILD}/channels", lambda: [self._channel(self.group)]),
            get(f"/guilds/{GUILD}/threads/active", lambda: self._threads(set(self.threads) - self.archived)),
            get("/channels/{channel}/threads/archived/public", lambda channel: self._threads(self.archived)),
            get("/channels/{channel}/users/@me/threads/archived/private", lambda channel: self._threads([])),
            get("/channels/{channel}", self._channel),
            api("GET", "/channels/{channel}/messages", self._list_messages),
            api("GET", "/channels/{channel}/messages/{id}", self._get_message),
            web.get("/attachments/{id}", self._download),
            api("POST", f"/applications/{BOT}/commands", self._register),
            api("POST", "/channels/{channel}/messages", self._create),
            api("PATCH", "/channels/{channel}/messages/{id}", self._edit),
            api("POST", "/channels/{channel}/typing", self._type),
            web.post("/api/v10/interactions/{id}/{token}/callback", self._callback),
            web.get("/gateway", self._gateway),
        ]

    def slash(self, text, *, thread=""):
        """The allowed person picks /kanban from Discord's menu. Returns the interaction's id."""
        options = [{"type": 3, "name": "text", "value": text}] if text else []
        data = self._interaction(self.new_id(), thread or self.private_chat(self.user), self.user)
        data |= {"type": 2, "data": {"id": "1", "type": 1, "name": "kanban", "options": options}}
        self.on_loop(self._dispatch("INTERACTION_CREATE", data))
        return data["id"]

    async def _push_press(self, said):
        channel = said.thread or said.chat
        data = self._interaction(said.id, channel, said.user)
        data |= {"type": 3, "data": {"component_type": 2, "custom_id": said.text}}
        data["message"] = self._message(said.reply_to, channel, BOT, "")
        await self._dispatch("INTERACTION_CREATE", data)

    def _interaction(self, interaction_id, channel_id, user):
        channel = self._channel(channel_id)
        data = {"id": interaction_id, "application_id": BOT, "token": "once", "version": 1, "channel": channel}
        data |= {"channel_id": channel["id"], "attachment_size_limit": 10 << 20, "authorizing_integration_owners": {}}
        if "guild_id" in channel:
            return data | {"guild_id": GUILD, "member": {"user": person(user), "roles": [], "flags": 0}}
        return data | {"user": person(user)}

    def post(self, text, *, user=None, **fields):
        """A message in the group's channel, which addresses the bot only if `fields` say so."""
        data = self._message(self.new_id(), self.group, user or self.user, text) | {"guild_id": GUILD} | fields
        self.on_loop(self._dispatch("MESSAGE_CREATE", data))

    def lose_undelivered(self):
        """Drop the events that no bot was connected for, as Discord does. Their messages stay in the history."""
        self._early.clear()

    async def _open_private(self, request):
        return answer(self._channel(self.private_chat(str((await request.json())["recipient_id"]))))

    def _threads(self, ids):
        return {"threads": [self._channel(one) for one in sorted(ids)], "members": [], "has_more": False}

    async def _list_messages(self, request):
        """A page holds the messages nearest to `after` or `before`, and lists them newest first."""
        self.pages += 1
        channel = request.match_info["channel"]
        limit = int(request.query.get("limit", 50))
        if channel in self.hidden:
            return answer(FAULTS[GONE][1], FAULTS[GONE][0])
        if not 1 <= limit <= 100:
            return answer({"message": "Invalid Form Body", "code": 50035}, 400)
        history = {} if channel in self.no_history else self._history.get(channel, {})
        if "after" in request.query:
            ids = sorted(one for one in history if one > int(request.query["after"]))[:limit]
        else:
            ids = sorted(one for one in history if one < int(request.query.get("before", 1 << 64)))[-limit:]
        return answer([history[one] for one in reversed(ids)])

    def _keep(self, message):
        """Only the gateway's events name the guild."""
        kept = {name: value for name, value in message.items() if name != "guild_id"}
        self._history.setdefault(message["channel_id"], {})[int(message["id"])] = kept
        return message

    @property
    def _gateway_url(self):
        return f"{self.url.replace('http', 'ws')}/gateway"

    def _channel(self, channel):
        newest = max(self._history.get(channel, {}), default=None)
        return self._describe(channel) | {"last_message_id": newest and str(newest)}

    def _describe(self, channel):
        if channel in self.threads:
            changed = datetime.now(UTC).isoformat()
            about = {"archived": channel in self.archived, "auto_archive_duration": 60, "archive_timestamp": changed}
            data = {"type": 11, "parent_id": self.group, "owner_id": self.user, "thread_metadata": about}
            return data | {"id": channel, "guild_id": GUILD, "name": "topic", "message_count": 1, "member_count": 1}
        if channel == self.group:
            return {"id": channel, "type": 0, "guild_id": GUILD, "name": "general", "position": 0}
        return {"id": channel, "type": 1, "recipients": [person(f"1{channel[1:]}")]}

    def _message(self, message_id, channel, user, text):
        data = {"id": message_id, "channel_id": channel, "author": person(user), "content": text, "type": 0}
        data |= {"timestamp": TIME, "edited_timestamp": None, "tts": False, "pinned": False, "mention_everyone": False}
        return data | {"mentions": [], "mention_roles": [], "attachments": [], "embeds": []}

    async def _push(self, said):
        channel = said.thread or said.chat
        data = self._message(said.id, channel, said.user, said.text)
        if said.thread or said.chat == self.group:
            data |= {"guild_id": GUILD, "mentions": [person(BOT)]}
            data["content"] = said.text if said.reply_to else f"<@{BOT}> {said.text}"
        if said.reply_to:
            data |= {"type": 19, "message_reference": {"message_id": said.reply_to, "channel_id": channel}}
            data["referenced_message"] = self._message(said.reply_to, channel, BOT, "")
        data["attachments"] = [self._attachment(upload) for upload in said.files]
        if any(upload.kind == "voice" for upload in said.files):
            data["flags"] = 1 << 13
        await self._dispatch("MESSAGE_CREATE", data)

    def _attachment(self, upload):
        """Its link has expired, as it would have a day later. A name that is not ASCII is kept only as the title."""
        name = {"photo": "image.png", "voice": "voice-message.ogg"}.get(upload.kind, upload.name)
        url = f"{self.url}/attachments/{upload.id}"
        plain = re.sub(r"[^\w.-]", "", name, flags=re.ASCII)
        about = {"id": upload.id, "size": len(upload.data), "url": f"{url}?ex=0", "proxy_url": url, "filename": plain}
        if plain != name:
            stem, dot, suffix = name.rpartition(".")
            about |= {"title": stem, "filename": f"{upload.id}{dot}{suffix}"}
        return about

    async def _get_message(self, request):
        message = self._history.get(request.match_info["channel"], {}).get(int(request.match_info["id"]))
        if not message:
            return answer({"message": "Unknown Message", "code": 10008}, 404)
        kept = [file for file in message["attachments"] if file["id"] in self.uploads]
        return answer(message | {"attachments": [file | {"url": f"{file['proxy_url']}?ex=ffffffff"} for file in kept]})

    async def _download(self, request):
        assert "Authorization" not in request.headers
        if int(request.query["ex"], 16) < time.time():
            return web.Response(status=404, text="This content is no longer available.")
        return await self.serve_upload(request, self.uploads[request.match_info["id"]])

    async def _dispatch(self, kind, data):
        if kind == "MESSAGE_CREATE":
            self._keep(data)
        event = {"op": 0, "t": kind, "d": data, "s": len(self._events) + 1}
        self._events.append(event)
        if self._socket is None:
            # Discord would drop these unless the session is resumed. They are kept so that a test need not wait.
            self._early.append((kind, data))
        else:
            await self._socket.send_json(event)

    async def _cut(self):
        socket, self._socket = self._socket, None
        if socket is not None:
            await socket.close(code=4000)

    async def _gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41250}})
        try:
            async for frame in socket:
                await self._obey(socket, frame.json()["op"], frame.json()["d"])
        finally:
            if self._socket is socket:
                self._socket = None
        return socket

    async def _obey(self, socket, op, data):
        if op == 1:
            await socket.send_json({"op": 11})
        elif data["token"] != TOKEN:
            await socket.close(code=4004)
        elif op == 2 and data["intents"] & PRIVILEGED:
            await socket.close(code=4014)
        elif op == 2:
            self.identified += 1
            early, self._early, self._events, self._socket = self._early, [], [], socket
            ready = {"user": person(BOT), "guilds": [], "session_id": "s", "resume_gateway_url": self._gateway_url}
            for event in [("READY", ready), *early]:
                await self._dispatch(*event)
        elif op == 6:
            self._early, self._socket = [], socket
            for event in self._events[data["seq"] :]:
                await socket.send_json(event)
            await self._dispatch("RESUMED", {})

    async def _register(self, request):
        self.commands.append(await request.json())
        return answer(self.commands[-1] | {"id": "1"})

    async def _callback(self, request):
        self.acknowledged[request.match_info["id"]] = await request.json()
        if self.acknowledged[request.match_info["id"]]["type"] == 6:  # "I have it, and the message stays as it is"
            self.answered_presses.append(request.match_info["id"])
        return answer({"interaction": {"id": request.match_info["id"], "type": 2}})

    def _place(self, channel):
        return (self.group, channel) if channel in self.threads else (channel, "")

    async def _type(self, request):
        self.typing.append(self._place(request.match_info["channel"]))
        return web.Response(status=204)

    async def _edit(self, request):
        channel = request.match_info["channel"]
        sent = self.find(request.match_info["id"])
        body = await request.json()
        if fault := self.next_edit_fault():
            return answer(FAULTS[fault][1], FAULTS[fault][0])
        if not sent or (sent.chat, sent.thread) != self._place(channel):
            return answer({"message": "Unknown Message", "code": 10008}, 404)
        if len(body["content"]) > 2000:
            return answer({"message": "Invalid Form Body", "code": 50035}, 400)
        assert body["allowed_mentions"] == {"parse": []}  # an edit does not inherit them
        self.rewrite(sent, read_discord(body["content"])[0])
        return answer(self._keep(self._message(sent.id, channel, BOT, body["content"])))

    async def _create(self, request):
        channel = request.match_info["channel"]
        chat, thread = self._place(channel)
        if request.content_type == "application/json":
            body, content = await request.json(), {}
        else:
            form = await request.post()
            with form["files[0]"].file as file:
                body, content = json.loads(form["payload_json"]), {"data": file.read()}
            content["file_name"] = body["attachments"][0]["filename"]
        text, nonce = body.get("content") or "", body.get("nonce", "")
        if fault := self.next_fault(chat):
            return answer(FAULTS[fault][1], FAULTS[fault][0])
        if len(content.get("data", b"")) > 10 << 20:
            return answer({"message": "Request entity too large", "code": 40005}, 413)
        rows = body.get("components") or []
        if len(text) > 2000 or len(nonce) > 25 or not (text.strip() or content) or not accepts(rows):
            return answer({"message": "Invalid Form Body", "code": 50035}, 400)
        try:
            content |= self.read(read_discord, text)
        except Refused:
            return answer({"message": "Message was blocked by automatic moderation", "code": 200000}, 400)
        if not (body.get("enforce_nonce") and nonce in self._nonces):
            self.posts.append(body)
            buttons = {button["label"]: button["custom_id"] for row in rows for button in row["components"]}
            self._nonces[nonce] = self.record(chat, thread, buttons=buttons, **content).id
        return answer(self._keep(self._message(self._nonces[nonce], channel, BOT, text)))
