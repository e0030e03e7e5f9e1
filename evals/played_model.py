"""An OpenAI-compatible server on loopback that writes each request to a folder, and waits for a reply file."""

import itertools
import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from evals import play, transcripts
from evals.transcripts import Json

CHARACTERS_PER_TOKEN = 4


class PlayedModel(ThreadingHTTPServer):
    request_queue_size = 128  # every job's first request comes at once

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.folder = folder
        self._numbers = itertools.count(1)
        self._reader = transcripts.Reader()
        self._lock = threading.Lock()
        play.clear(folder)

    def publish(self, request: Json) -> int:
        """Write a request for the player, and return its number."""
        with self._lock:
            number = next(self._numbers)
            play.write_whole(self.folder / f"{number}{play.WHOLE}", transcripts.whole(request))
            play.write_whole(self.folder / f"{number}{play.WAITING}", self._reader.news(number, request))
        return number

    def reply_to(self, number: int, keep_alive: Callable[[], None]) -> Json:
        """Wait for the player's reply, and return it as a message."""
        file = self.folder / f"{number}{play.REPLY}"
        try:
            while not file.exists():
                keep_alive()
                time.sleep(0.2)
        finally:
            (self.folder / f"{number}{play.WAITING}").unlink(missing_ok=True)
        return _as_message(number, json.loads(file.read_text()))


def _as_message(number: int, reply: list[str | Json]) -> Json:
    texts = [part for part in reply if isinstance(part, str)]
    wanted = [call for part in reply if isinstance(part, dict) for call in part.items()]
    calls = []
    for index, (name, arguments) in enumerate(wanted):
        function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
        calls.append({"index": index, "id": f"call_{number}_{index + 1}", "type": "function", "function": function})
    return {"role": "assistant", "content": "\n".join(texts) or None, "tool_calls": calls or None}


class _Handler(BaseHTTPRequestHandler):
    server: PlayedModel

    def do_POST(self) -> None:
        if self.path != "/v1/chat/completions":
            self.send_error(404)
            return
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(body)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if request.get("stream") else "application/json")
        self.end_headers()
        number = self.server.publish(request)
        with suppress(ConnectionError):
            if request.get("stream"):
                self._stream(number, len(body))
            else:
                message = self.server.reply_to(number, lambda: self.wfile.write(b" "))
                choice = {"message": message, "finish_reason": _finish_reason(message)}
                self.wfile.write(_completion("chat.completion", choice, _usage(len(body), message)))

    def _stream(self, number: int, size: int) -> None:
        message = self.server.reply_to(number, lambda: self._chunk({"delta": {}}))
        self._chunk({"delta": message})
        self._chunk({"delta": {}, "finish_reason": _finish_reason(message)}, _usage(size, message))
        self.wfile.write(b"data: [DONE]\n\n")

    def _chunk(self, choice: Json, usage: Json | None = None) -> None:
        self.wfile.write(b"data: " + _completion("chat.completion.chunk", choice, usage) + b"\n\n")

    def log_message(self, format: str, *args: object) -> None:
        pass


def _completion(kind: str, choice: Json, usage: Json | None) -> bytes:
    head = {"id": "played", "object": kind, "created": int(time.time()), "model": "played"}
    return json.dumps({**head, "choices": [{"index": 0, **choice}], "usage": usage}).encode()


def _finish_reason(message: Json) -> str:
    return "tool_calls" if message["tool_calls"] else "stop"


def _usage(request_size: int, message: Json) -> Json:
    read = request_size // CHARACTERS_PER_TOKEN
    written = len(json.dumps(message)) // CHARACTERS_PER_TOKEN
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
