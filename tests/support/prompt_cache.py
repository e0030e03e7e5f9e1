"""A provider's prompt cache, for a scripted model."""

import json

from tests.support.model import Reply

BYTES_PER_TOKEN = 4


class PromptCache:
    """Wraps a script. A request's cached part is the longest prefix that it shares with any earlier request.

    The prompt is the tools and then the messages, as providers lay it out. Only whole ones are shared. Nothing expires.
    """

    def __init__(self, script):
        self.script = script
        self.prompts = []
        self.sent = 0
        self.cached = 0

    def __call__(self, request):
        prompt = [
            json.dumps(piece, ensure_ascii=False) for piece in (*request.body.get("tools", ()), *request.messages)
        ]
        sent = _tokens(prompt)
        cached = max((_tokens(_shared(prompt, earlier)) for earlier in self.prompts), default=0)
        self.prompts.append(prompt)
        self.sent += sent
        self.cached += cached
        reply = self.script(request)
        if not isinstance(reply, Reply):
            return reply
        return reply.using(sent, 20, cached=cached)


def _shared(prompt, earlier):
    for piece, earlier_piece in zip(prompt, earlier, strict=False):
        if piece != earlier_piece:
            return
        yield piece


def _tokens(pieces):
    return sum(len(piece.encode()) for piece in pieces) // BYTES_PER_TOKEN
