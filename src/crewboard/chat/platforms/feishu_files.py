"""The files in Feishu's messages."""

import json
from typing import Any
from urllib.parse import quote

from crewboard.domain.chat import ChatFile

LIMIT = 100 << 20  # Feishu gives an app no larger file


def of(message: dict[str, Any]) -> tuple[ChatFile, ...]:
    """Return the message's files. Each one's `ref` is its path in the API."""
    kind = message["message_type"]
    if kind in ("file", "image", "audio", "media"):
        parts = [json.loads(message["content"]) | {"tag": kind}]
    elif kind == "post":
        lines = json.loads(message["content"])["content"]
        parts = [element for line in lines for element in line if element["tag"] in ("img", "media")]
    else:
        return ()
    return tuple(_file(message["message_id"], part) for part in parts)


def _file(message_id: str, part: dict[str, Any]) -> ChatFile:
    resources = f"/im/v1/messages/{quote(message_id, safe='')}/resources"
    label = message_id[-6:]
    if part["tag"] in ("image", "img"):
        return ChatFile(f"{resources}/{quote(part['image_key'], safe='')}?type=image", f"photo-{label}.jpg")
    ref = f"{resources}/{quote(part['file_key'], safe='')}?type=file"
    if part["tag"] == "audio":
        return ChatFile(ref, f"voice-{label}.ogg", is_voice=True)
    return ChatFile(ref, part.get("file_name") or f"video-{label}.mp4")
