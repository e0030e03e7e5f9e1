"""A chat platform whose messages are files in a folder."""

import asyncio
import json
from pathlib import Path

from crewboard.domain.chat import Address, Incoming
from crewboard.domain.platforms import ChatError, Undeliverable


class Loft:
    text_limit = 2000
    file_limit = 0

    def __init__(self, folder):
        self._folder = folder

    async def listen(self, receive, ready, backlog=None):
        ready()
        while True:
            for path in sorted(self._folder.glob("*.in")):
                user, text = json.loads(path.read_text())
                await asyncio.to_thread(receive, Incoming(Address("pigeon", user), path.stem, user, user, text))
                path.unlink()
            await asyncio.sleep(0.05)

    async def send(self, to, text, key, buttons=()):
        (self._folder / f"{key}.out").write_text(f"{to.chat_id}: {text}")
        return key

    async def send_file(self, to, path, key):
        raise Undeliverable("A pigeon carries no files.")

    async def close(self):
        pass


def connect(variables):
    if "PIGEON_LOFT" not in variables:
        raise ChatError("PIGEON_LOFT is not set.")
    return Loft(Path(variables["PIGEON_LOFT"]))
