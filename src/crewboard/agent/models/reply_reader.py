"""Reading one reply's bytes as they arrive, whether they are server-sent events or plain JSON."""

import json
import re
from contextlib import suppress

import httpx2

from crewboard.agent.models import reply_errors, streams
from crewboard.agent.models.reply_usage import ReplyTooLarge, ReplyUsage
from crewboard.domain.records import Json

_USAGE = re.compile(rb'"usage"\s*:\s*\{')
_STREAM_TYPES = ("text/event-stream", "application/x-ndjson")
_NOT_A_REPLY = (ValueError, TypeError, AttributeError, LookupError, RecursionError)


class ReplyReader:
    """Takes a response's bytes, notes in the receipt what they used, and makes the response that the SDK reads."""

    def __init__(
        self, request: httpx2.Request, response: httpx2.Response, receipt: ReplyUsage, *, sdk_streams: bool
    ) -> None:
        self._request = request
        self._response = response
        self._receipt = receipt
        self._sdk_streams = sdk_streams
        self._stream = streams.for_path(request.url.path)
        self._kept = bytearray()  # the events, for an SDK that reads them itself
        self._line = bytearray()  # one whose end has not come
        self._begun = False  # something other than blank lines and comments has come
        self._garbled = False
        kind = response.headers.get("content-type", "")
        receipt.streamed = response.is_success and any(name in kind for name in _STREAM_TYPES)

    @property
    def progress(self) -> int:
        """A number that grows with the reply, and not with what only keeps its connection open."""
        return self._stream.progress if self._receipt.streamed else len(self._receipt.body.strip())

    def feed(self, chunk: bytes) -> str:
        """Take the next bytes, and return the text that they add for a reader."""
        self._receipt.arrived += len(chunk)
        text = ""
        if self._receipt.streamed:
            text = self._feed_events(chunk)
        else:
            self._receipt.body += chunk
            self._begun = self._begun or not chunk.isspace()
        if self._receipt.too_large:
            raise ReplyTooLarge
        return text

    def _feed_events(self, chunk: bytes) -> str:
        if self._sdk_streams:
            self._kept += chunk
        ended, newline, rest = chunk.rpartition(b"\n")
        lines = []
        if newline:
            lines = (self._line + ended).splitlines()
            self._line.clear()
        self._line += rest
        return "".join(map(self._take_line, lines))

    def _take_line(self, line: bytearray) -> str:
        # DeepSeek ends a wait with an error as bare JSON, even in a stream.
        if not line.startswith((b"data:", b"{")):
            return ""
        data = line.removeprefix(b"data:").strip()
        if not data:
            return ""
        self._begun = True
        if data == b"[DONE]":
            self._stream.done = True
            return ""
        try:
            translated = self._stream.translate(data)
            if _USAGE.search(translated):
                self._receipt.body += translated
            event = json.loads(translated.decode(errors="replace"))
            self._receipt.error = self._receipt.error or reply_errors.find(event)
            text = self._stream.add(event)
        except _NOT_A_REPLY:
            self._garbled = True  # the rest is still read, for its usage
            return ""
        self._receipt.written = self._stream.written
        return text

    def note_close(self) -> None:
        """Note that no more will come. A busy server that only kept the connection open has billed nothing."""
        self._take_line(self._line)
        self._line.clear()
        only_waited = self._receipt.arrived and not self._begun
        if only_waited or (self._receipt.error and not self._stream.written):
            self._receipt.accepted = False

    def whole(self) -> httpx2.Response:
        """Return the response for the SDK. Raise if the reply is an error or did not end."""
        receipt = self._receipt
        if not self._response.is_success:
            return self._as_response(bytes(receipt.body))
        self.note_close()
        if not self._begun:
            raise httpx2.RemoteProtocolError("it closed the connection before the reply began, as a busy server does")
        reply = self._stream.whole() if receipt.streamed else _parsed(receipt.body)
        with suppress(*_NOT_A_REPLY):
            receipt.error = receipt.error or reply_errors.find(reply or {})
        if receipt.error:
            receipt.accepted = bool(self._stream.written or (reply or {}).get("choices"))
            raise httpx2.RemoteProtocolError("the reply is an error")
        if not receipt.streamed:
            return self._as_response(bytes(receipt.body))
        if self._sdk_streams:
            return self._as_response(bytes(self._kept))
        if self._garbled:
            raise httpx2.RemoteProtocolError("a part of the reply could not be read")
        if reply is None:
            raise httpx2.RemoteProtocolError("the reply broke off")
        self._response.headers["content-type"] = "application/json"
        return self._as_response(json.dumps(reply).encode())

    def _as_response(self, body: bytes) -> httpx2.Response:
        headers = self._response.headers
        headers.pop("content-encoding", None)  # the body has been decoded
        return httpx2.Response(self._response.status_code, headers=headers, content=body, request=self._request)


def _parsed(body: bytearray) -> Json | None:
    """Return a plain reply's JSON object. Anything else is left for the SDK to refuse."""
    with suppress(*_NOT_A_REPLY):
        return {**json.loads(body)}
    return None
