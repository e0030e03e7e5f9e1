"""What the fake chat platforms share, so that one suite drives them all. Each speaks its wire protocol on loopback.

A subclass sets the class attributes, and writes `routes`, `variables`, `connected`, `_push`, `_push_press` and `_cut`.
Its handlers for sending ask `next_fault` first, and call `record` if there is none.
"""

import asyncio
import itertools
import threading
import time
from collections import deque
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.chats.formatting import Refused
from tests.support.cli import until

THROTTLED = "throttled"  # the platform's rate-limit answer, with its shortest pause
BROKEN = "broken"  # an HTTP 5xx
DISGUISED = "disguised"  # an error body under HTTP 200
CUT = "cut"  # a download that ends halfway
STALLED = "stalled"  # a download that stops halfway, and stays open
GONE = "gone"  # the bot is blocked, or not in the chat

_upload_ids = itertools.count(500_000)


@dataclass
class Upload:
    """A file that a person sends."""

    name: str  # the platforms keep none for a photo or a voice note
    data: bytes
    kind: str = "document"  # or "photo" or "voice"
    id: str = field(default_factory=lambda: str(next(_upload_ids)))


@dataclass
class Said:
    """A person's message."""

    id: str
    text: str
    user: str
    chat: str
    thread: str  # "" outside a thread. In one, the message is in a group and addresses the bot
    reply_to: str | None  # the id of a Sent
    is_press: bool = False  # then `text` is what the button carries
    time: float = field(default_factory=time.time)
    files: tuple = ()  # of Upload; `text` is their caption


@dataclass
class Sent:
    """The bot's message. `chat` and `thread` are those of the Said that it answers."""

    id: str
    chat: str
    thread: str = ""
    text: str = ""
    file_name: str | None = None
    data: bytes | None = None
    buttons: dict = field(default_factory=dict)  # label: words
    styles: list = field(default_factory=list)  # (a style or a link's address, the words that have it)
    time: float = field(default_factory=time.time)


class FakeChat:
    name = ""  # as in its record
    user = ""  # the id of the allowed person
    stranger = ""
    group = ""  # the id of a group chat
    threads = ()  # the ids of two threads in that group
    voice_suffix = ".ogg"

    def __init__(self):
        self.sent = []
        self.refused = []  # (fault, time.time()) for each send that met a fault
        self.answered_presses = []  # the id of each press that the bot acknowledged
        self.faults = deque()  # what the next sends meet
        self.dead = {}  # chat id: the fault that every send to it meets
        self.uploads = {}  # id: Upload, for as long as the platform has it
        self.downloads = []  # the Upload of each request for a file's bytes
        self.download_faults = deque()  # what the next downloads meet: BROKEN, CUT or STALLED
        self.refuses_formatting = False
        self.typing = []  # (chat, thread) each time that the bot showed that it is working
        self.edits = []  # the id of the message of each accepted edit
        self.edit_faults = deque()  # what the next edits meet
        self._ids = itertools.count(1000)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def routes(self):
        """The aiohttp routes."""
        raise NotImplementedError

    @property
    def variables(self):
        """What to `config set`: the credentials, the API's URL (`self.url`) and the allowed users (`self.user`)."""
        raise NotImplementedError

    @property
    def connected(self):
        """Whether the bot is listening."""
        raise NotImplementedError

    async def _push(self, said):
        """Deliver a Said, now or when the bot connects. The same one again is a redelivery."""
        raise NotImplementedError

    async def _push_press(self, said):
        """The same for the press of a button."""
        raise NotImplementedError

    async def _cut(self):
        """Cut the listening connection. `connected` is then false until the bot is back."""
        raise NotImplementedError

    def private_chat(self, user):
        """The id of this person's direct chat with the bot."""
        return user

    def new_id(self):
        return str(next(self._ids))

    def __enter__(self):
        self._thread.start()
        self.on_loop(self._serve())
        return self

    def __exit__(self, *failure):
        self.on_loop(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _serve(self):
        app = web.Application(client_max_size=64 << 20)
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    def on_loop(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)

    def next_fault(self, chat):
        fault = self.dead.get(chat) or (self.faults.popleft() if self.faults else None)
        if fault:
            self.refused.append((fault, time.time()))
        return fault

    def read(self, reader, *message):
        """The text and styles that a message shows. Raises Refused as the platform would."""
        text, styles = reader(*message)
        if styles and self.refuses_formatting:
            raise Refused("this formatting is not allowed here")
        return {"text": text, "styles": styles}

    def record(self, chat, thread="", **content):
        sent = Sent(self.new_id(), chat, thread, **content)
        self.sent.append(sent)
        return sent

    def next_edit_fault(self):
        return self.edit_faults.popleft() if self.edit_faults else None

    def find(self, message_id):
        """The bot's message, unless a person has deleted it by taking it out of `sent`."""
        return next((sent for sent in self.sent if sent.id == message_id), None)

    def rewrite(self, sent, text):
        sent.text = text
        self.edits.append(sent.id)

    async def serve_upload(self, request, upload):
        self.downloads.append(upload)
        fault = self.download_faults.popleft() if self.download_faults else None
        if fault == BROKEN:
            return web.Response(status=502, text=f"No upstream for {request.path}")
        response = web.StreamResponse(headers={"Content-Length": str(len(upload.data))})
        await response.prepare(request)
        await response.write(upload.data[: len(upload.data) // 2] if fault else upload.data)
        if fault == STALLED:
            await asyncio.Event().wait()
        if fault == CUT:
            request.transport.close()
        return response

    def configure(self, board):
        for name, value in self.variables.items():
            board.config_set(name, value)

    def say(self, text, *, user=None, thread="", reply_to=None, copies=1, files=()):
        """A person writes to the bot: directly, or in a thread of the group."""
        user = user or self.user
        said = Said(self.new_id(), text, user, self.group if thread else self.private_chat(user), thread, reply_to)
        said.files = tuple(files)
        self.uploads |= {upload.id: upload for upload in files}
        for _ in range(copies):
            self.deliver(said)
        return said

    def press(self, sent, label, *, user=None, copies=1):
        """A person presses a button under one of the bot's messages."""
        said = Said(self.new_id(), sent.buttons[label], user or self.user, sent.chat, sent.thread, sent.id, True)
        for _ in range(copies):
            self.deliver(said)
        return said

    def deliver(self, said):
        self.on_loop(self._push_press(said) if said.is_press else self._push(said))

    def drop(self):
        self.on_loop(self._cut())

    def throttle(self, count):
        self.faults.extend([THROTTLED] * count)

    def fail(self, count):
        """Fail the next sends, the first of them as HTTP 200 with an error body."""
        self.faults.extend([DISGUISED] + [BROKEN] * (count - 1))

    def matching(self, text):
        """The bot's messages that have `text` in their text or their file's name."""
        return [sent for sent in self.sent if text in sent.text or text in (sent.file_name or "")]

    def wait_for(self, text, timeout=30):
        try:
            return until(lambda: self.matching(text), f"{text!r} on {self.name}", timeout)[0]
        except AssertionError as failure:
            failure.add_note(f"The bot sent: {[sent.file_name or sent.text[:200] for sent in self.sent]}")
            raise
