"""Feishu on loopback: the token and message APIs, and the long connection with its protobuf frames."""

import contextlib
import json
import time

from aiohttp import web
from lark_channel.ws.pb.pbbp2_pb2 import Frame

from tests.support.chats import BROKEN, DISGUISED, GONE, THROTTLED, FakeChat
from tests.support.chats.formatting import Refused, read_feishu

BOT = {"key": "@_user_1", "id": {"open_id": "ou_bot"}, "name": "Crewboard"}
FAULTS = {
    THROTTLED: (400, 230020, "This operation triggers the frequency limit."),
    BROKEN: (500, 1500, "internal error"),
    DISGUISED: (200, 1500, "internal error"),
    GONE: (400, 230002, "Bot/User can NOT be out of the chat."),
}


def refusal(status, code, message, headers=None):
    return web.json_response({"code": code, "msg": message}, status=status, headers=headers)


def success(**fields):
    return web.json_response({"code": 0, "msg": "success", **fields})


def parts(text, uploads):
    """Photos with words are one rich text. Any other file is a message of its own, and has no caption."""
    if text and uploads and all(upload.kind == "photo" for upload in uploads):
        lines = [[{"tag": "img", "image_key": f"img_v3_{upload.id}"}] for upload in uploads]
        content = {"title": "", "content": [*lines, [{"tag": "text", "text": text}]]}
        yield {"message_type": "post", "content": json.dumps(content)}
        return
    for upload in uploads:
        kind, content = {
            "document": ("file", {"file_key": f"file_v3_{upload.id}", "file_name": upload.name}),
            "photo": ("image", {"image_key": f"img_v3_{upload.id}"}),
            "voice": ("audio", {"file_key": f"file_v3_{upload.id}", "duration": 3000}),
        }[upload.kind]
        yield {"message_id": f"om_{upload.id}", "message_type": kind, "content": json.dumps(content)}
    if text or not uploads:
        yield {"content": json.dumps({"text": text})}


class Feishu(FakeChat):
    name = "feishu"
    user = "ou_ada"
    stranger = "ou_mallory"
    group = "oc_group"
    threads = ("om_first_topic", "om_second_topic")

    def __init__(self):
        super().__init__()
        self.app_id, self.secret = "cli_a1b2c3", "feishu-secret-0123456789"
        self.token, self.ticket = "t-first-0123456789", "ticket-0123456789"
        self.acks = []  # (message id, status)
        self.pings = 0
        self._socket = None
        self._unacknowledged = {}
        self._files = {}
        self._uuids = {}
        self._shared_cards = set()  # the ids of those that may be updated
        self._places = {}  # a person's message's id: (chat, thread)
        self.reactions = {}  # a reaction's id: its emoji
        self._values = {}  # (a card's id, a button's words): all that the button carries

    def routes(self):
        return [
            web.post("/callback/ws/endpoint", self._endpoint),
            web.get("/ws/v2", self._connection),
            web.post("/open-apis/auth/v3/tenant_access_token/internal", self._grant),
            web.get("/open-apis/bot/v3/info", self._authorised(self._bot)),
            web.post("/open-apis/im/v1/files", self._authorised(self._upload)),
            web.post("/open-apis/im/v1/messages", self._authorised(self._send)),
            web.post("/open-apis/im/v1/messages/{id}/reply", self._authorised(self._send)),
            web.patch("/open-apis/im/v1/messages/{id}", self._authorised(self._update_card)),
            web.post("/open-apis/im/v1/messages/{id}/reactions", self._authorised(self._react)),
            web.delete("/open-apis/im/v1/messages/{id}/reactions/{reaction}", self._authorised(self._unreact)),
            web.get("/open-apis/im/v1/messages/{id}", self._authorised(self._message)),
            web.get("/open-apis/im/v1/messages/{id}/resources/{key}", self._authorised(self._resource)),
        ]

    @property
    def variables(self):
        return {
            "FEISHU_API_URL": self.url,  # first, so that a running gateway never has credentials without it
            "FEISHU_ALLOWED_USERS": self.user,
            "FEISHU_APP_ID": self.app_id,
            "FEISHU_APP_SECRET": self.secret,
        }

    @property
    def connected(self):
        return self._socket is not None

    def private_chat(self, user):
        return user.replace("ou_", "oc_")

    def new_id(self):
        return f"om_{super().new_id()}"

    def emit(self, content, kind="text", sender_type="user", **fields):
        """Deliver any message, by default in the group and mentioning nobody. Returns its id."""
        message = {"message_id": self.new_id(), "chat_id": self.group, "chat_type": "group", "message_type": kind}
        self.on_loop(self._event(self.user, message | {"content": json.dumps(content)} | fields, sender_type))
        return message["message_id"]

    async def _push(self, said):
        message = {"message_id": said.id, "chat_id": said.chat, "chat_type": "p2p", "message_type": "text"}
        text = said.text
        self._places[said.id] = (said.chat, said.thread)
        if said.chat == self.group:
            message |= {"chat_type": "group", "mentions": [BOT]}
            text = f"{BOT['key']} {text}"
        if parent := said.thread or said.reply_to:  # in a topic, every message replies to the first
            message |= {"root_id": parent, "parent_id": parent}
        if said.thread:
            message["thread_id"] = said.thread.replace("om_", "omt_")
        message["create_time"] = str(int(said.time * 1000))
        for fields in parts(text, said.files):
            await self._event(said.user, message | fields)

    async def _resource(self, request):
        upload = self.uploads.get(request.match_info["key"].partition("_v3_")[2])
        if not upload:
            return refusal(400, 234003, "File not in msg.")
        if request.query["type"] != ("image" if upload.kind == "photo" else "file"):
            return refusal(400, 234001, "Invalid request param.")
        return await self.serve_upload(request, upload)

    async def _event(self, user, message, sender_type="user"):
        message.setdefault("create_time", str(int(time.time() * 1000)))
        event = {"sender": {"sender_id": {"open_id": user}, "sender_type": sender_type}, "message": message}
        await self._frame("im.message.receive_v1", super().new_id(), event, message["message_id"])

    async def _push_press(self, said):
        """Feishu would show an error for a press while the bot is away. It is kept so that a test need not wait."""
        event = {"operator": {"open_id": said.user}, "token": "c-once", "host": "im_message"}
        event["action"] = {"tag": "button", "value": self._values[said.reply_to, said.text]}
        event["context"] = {"open_message_id": said.reply_to, "open_chat_id": self.private_chat(said.chat)}
        await self._frame("card.action.trigger", said.id, event, said.id)

    async def _frame(self, kind, event_id, event, about):
        delivery = super().new_id()
        header = {"event_id": event_id, "event_type": kind, "app_id": self.app_id}
        payload = json.dumps({"schema": "2.0", "header": header, "event": event}).encode()
        frame = Frame(SeqID=0, LogID=0, service=7, method=1, payload=payload)
        for key, value in {"type": "event", "message_id": delivery, "trace_id": "t", "sum": "1", "seq": "0"}.items():
            frame.headers.add(key=key, value=value)
        self._unacknowledged[delivery] = (about, frame.SerializeToString())
        await self._transmit(delivery)

    async def _transmit(self, delivery):
        if self._socket is not None and delivery in self._unacknowledged:
            with contextlib.suppress(ConnectionError):
                await self._socket.send_bytes(self._unacknowledged[delivery][1])

    async def _cut(self):
        socket, self._socket = self._socket, None
        if socket is not None:
            self._transport.abort()

    async def _endpoint(self, request):
        if await request.json() != {"AppID": self.app_id, "AppSecret": self.secret}:
            return refusal(200, 1000040345, "app_id or app_secret is invalid")
        return success(data={"URL": f"ws://{request.host}/ws/v2?device_id=1&service_id=7&ticket={self.ticket}"})

    async def _connection(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self._socket, self._transport = socket, request.transport
        try:
            for delivery in list(self._unacknowledged):
                await self._transmit(delivery)
            async for packet in socket:
                if packet.type == web.WSMsgType.BINARY:
                    self._read(Frame.FromString(packet.data))
        finally:
            if self._socket is socket:
                self._socket = None
        return socket

    def _read(self, frame):
        headers = {header.key: header.value for header in frame.headers}
        if headers["type"] == "ping":
            self.pings += 1
        elif (delivery := headers["message_id"]) in self._unacknowledged:
            status = json.loads(frame.payload)["code"]
            self.acks.append((self._unacknowledged[delivery][0], status))
            if status == 200:
                if json.loads(frame.payload).get("data"):  # only a callback is answered with data
                    self.answered_presses.append(self._unacknowledged[delivery][0])
                del self._unacknowledged[delivery]
            else:  # the real server waits 15 s
                self._loop.call_later(0.1, lambda: self._loop.create_task(self._transmit(delivery)))

    async def _grant(self, request):
        if await request.json() != {"app_id": self.app_id, "app_secret": self.secret}:
            return refusal(200, 10014, "app secret invalid")
        return success(tenant_access_token=self.token, expire=7200)

    def _authorised(self, handler):
        async def checked(request):
            if (given := request.headers.get("Authorization")) != f"Bearer {self.token}":
                return refusal(400, 99991663, f"Invalid access token for authorization: {given}")
            return await handler(request)

        return checked

    async def _bot(self, request):
        return success(bot={"open_id": BOT["id"]["open_id"], "app_name": BOT["name"]})

    async def _message(self, request):
        ours = any(sent.id == request.match_info["id"] for sent in self.sent)
        return success(data={"items": [{"sender": {"id": self.app_id if ours else self.user}}]})

    async def _upload(self, request):
        form = await request.post()
        with form["file"].file as file:
            data = file.read()
        if not data:
            return refusal(400, 234010, "File's size can't be 0.")
        key = f"file_{len(self._files)}"
        self._files[key] = {"file_name": form["file_name"], "data": data}
        return success(data={"file_key": key})

    async def _send(self, request):
        body, thread = await request.json(), request.match_info.get("id", "")
        chat = self.group if thread else body["receive_id"]
        if not thread and request.query["receive_id_type"] != ("open_id" if chat.startswith("ou_") else "chat_id"):
            return refusal(400, 230001, "invalid receive_id")
        if len(body["uuid"]) > 50:
            return refusal(400, 99992402, "field validation failed")
        if request.content_length > (30_000 if body["msg_type"] in ("interactive", "post") else 150_000):
            return refusal(400, 230025, "The length of the message content reaches its limit.")
        if fault := self.next_fault(chat):
            return refusal(*(FAULTS[fault] if isinstance(fault, str) else fault))
        if body["uuid"] not in self._uuids:
            content = json.loads(body["content"])
            place = (chat, thread if body.get("reply_in_thread") else "")
            if body["msg_type"] == "interactive":
                sent = self._record_card(place, content)
            elif body["msg_type"] == "post":
                try:
                    sent = self.record(*place, **self.read(read_feishu, content))
                except Refused as error:
                    return refusal(400, 230001, str(error))
            elif body["msg_type"] == "file":
                sent = self.record(*place, **self._files[content["file_key"]])
            else:
                sent = self.record(*place, **content)
            self._uuids[body["uuid"]] = sent
        return success(data={"message_id": self._uuids[body["uuid"]].id})

    async def _react(self, request):
        if request.match_info["id"] not in self._places:
            return refusal(400, 231003, "The message is not found, maybe not exist or deleted.")
        reaction = f"re_{self.new_id()}"
        self.reactions[reaction] = (await request.json())["reaction_type"]["emoji_type"]
        self.typing.append(self._places[request.match_info["id"]])
        return success(data={"reaction_id": reaction})

    async def _unreact(self, request):
        del self.reactions[request.match_info["reaction"]]
        return success(data={})

    async def _update_card(self, request):
        sent = self.find(request.match_info["id"])
        card = json.loads((await request.json())["content"])
        if fault := self.next_edit_fault():
            return refusal(*FAULTS[fault])
        if not sent:
            return refusal(400, 230011, "The message was withdrawn.")
        if sent.id not in self._shared_cards or not card["config"].get("update_multi"):
            return refusal(400, 230001, "Only a shared card can be updated.")
        if time.time() - sent.time > 14 * 86400:
            return refusal(400, 230031, "Message can only be updated within fourteen days.")
        self.rewrite(sent, card["elements"][0]["text"]["content"])
        return success(data={})

    def _record_card(self, place, card):
        if card["config"].get("update_multi"):
            (words,) = card["elements"]
            sent = self.record(*place, text=words["text"]["content"])
            self._shared_cards.add(sent.id)
            return sent
        words, row = card["elements"]
        assert {part["text"]["tag"] for part in [words, *row["actions"]]} == {"plain_text"}
        buttons = {button["text"]["content"]: button["value"]["words"] for button in row["actions"]}
        sent = self.record(*place, text=words["text"]["content"], buttons=buttons)
        for button in row["actions"]:
            self._values[sent.id, button["value"]["words"]] = button["value"]
        return sent
