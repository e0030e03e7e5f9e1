"""Reading one reply's bytes as they arrive, whether they are server-sent events or plain JSON."""

import json
from codecs import BOM_UTF8
from contextlib import suppress

import httpx2

from crewboard.agent.models import loose_replies, reply_errors, streams
from crewboard.agent.models.reply_usage import ReplyTooLarge, ReplyUsage
from crewboard.domain.records import Json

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

    @property
    def done(self) -> bool:
        return self._stream.done

    @property
    def progress(self) -> int:
        """A number that grows with the reply, and not with what only keeps its connection open."""
        return self._stream.progress if self._receipt.streamed else len(self._receipt.body.strip())

    def feed(self, chunk: bytes) -> str:
        """Take the next bytes, and return the text that they add for a reader."""
        self._receipt.arrived += len(chunk)
        if not self._receipt.streamed and not self._begun:  # relays mislabel replies, so the header is not asked
            chunk = chunk.removeprefix(BOM_UTF8)
            self._receipt.streamed = self._response.is_success and chunk.lstrip().startswith(self._stream.starts)
        text = ""
        if self._receipt.streamed:
            text = self._feed_events(chunk)
        else:
            self._receipt.body += chunk
            self._begun = self._begun or bool(chunk.strip())
            if self._response.is_success:  # an error page is not the model's output
                self._receipt.written = len(self._receipt.body)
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
        data: bytes | bytearray = line.removeprefix(b"data:").strip()
        if not data:
            return ""
        self._begun = True
        if data == b"[DONE]":
            self._stream.done = True
            return ""
        text = ""
        try:
            data = self._stream.translate(data)
            event = json.loads(data.decode(errors="replace"))
            self._receipt.error = self._receipt.error or reply_errors.find(event)
            text = self._stream.add(event)
        except _NOT_A_REPLY:
            self._garbled = True  # the rest is still read, for its usage
        self._receipt.note_event(data, self._stream.written)
        return text

    def note_close(self) -> None:
        """Note that no more will come. A busy server that only kept the connection open has billed nothing."""
        self._take_line(self._line)
        self._line.clear()
        only_waited = self._receipt.arrived and not self._begun
        if only_waited:
            self._receipt.accepted = False
        elif self._receipt.error and not self._stream.written:
            self._note_only_error(self._receipt.error)

    def _note_only_error(self, error: Json) -> None:
        """Note that an error came in place of a reply. Its prompt is billed only if the model took too long."""
        self._receipt.accepted = reply_errors.is_timeout(error)
        self._receipt.written = 0

    def whole(self) -> httpx2.Response:
        """Return the response for the SDK. Raise if the reply is an error or did not end."""
        receipt = self._receipt
        if not self._response.is_success:
            return self._as_response(bytes(receipt.body))
        self.note_close()
        if not self._begun:
            raise httpx2.RemoteProtocolError("it closed the connection before a reply began, as a busy server does")
        reply = self._stream.whole() if receipt.streamed else _parsed(receipt.body)
        with suppress(*_NOT_A_REPLY):
            receipt.error = receipt.error or reply_errors.find(reply or {})
        if receipt.error:
            if not (receipt.streamed or (reply or {}).get("choices")):
                self._note_only_error(receipt.error)
            raise httpx2.RemoteProtocolError("the reply is an error")
        return self._from_events(reply) if receipt.streamed else self._from_plain(reply)

    def _from_events(self, reply: Json | None) -> httpx2.Response:
        if self._sdk_streams:
            return self._as_response(bytes(self._kept))
        if self._garbled:
            raise httpx2.RemoteProtocolError("a part of the reply could not be read")
        if reply is None:
            raise httpx2.RemoteProtocolError("the reply broke off")
        return self._as_json(reply)

    def _from_plain(self, reply: Json | None) -> httpx2.Response:
        if reply is None:
            return self._as_response(bytes(self._receipt.body))
        if self._sdk_streams and reply.get("type") == "message":
            with suppress(*_NOT_A_REPLY):
                return self._as_response(streams.as_anthropic_events(reply))
        return self._as_json(reply)

    def _as_json(self, reply: Json) -> httpx2.Response:
        with suppress(*_NOT_A_REPLY):  # the SDK refuses what cannot be corrected
            loose_replies.correct(reply)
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
