"""What a tool returns, and how that becomes a part of the conversation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from pydantic_ai.messages import BinaryContent, ModelMessage, ModelRequest, ModelRequestPart, ToolReturnPart

from crewboard.agent import paths
from crewboard.agent.job import Job
from crewboard.domain.text import cleaned, clip, count

TEXT_CHARS = 30_000
IMAGE_BYTES = 3_750_000  # 5 MB as base64, which is the most that Anthropic takes
MOST_IMAGES = 8
FILES_FOLDER = "tool-files"
CANNOT_SEE = (
    "Your model cannot see images, so do not guess what one shows. If you need that, ask a person to describe it, "
    "or hand that part to a profile whose model can see."
)
# The formats that every provider takes, by their first bytes. A wrong label would have the whole request refused.
_FORMATS = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


@dataclass(frozen=True)
class Image:
    """A PNG, JPEG, GIF or WebP picture for the model to look at."""

    data: bytes

    @property
    def media_type(self) -> str | None:
        """Its type as its bytes show it, or None for any other format."""
        return next((kind for kind, start in _FORMATS.items() if re.match(start, self.data)), None)


@dataclass(frozen=True)
class File:
    """A file for the agent to work with. It is saved in the workspace, and the model is told its path."""

    name: str
    data: bytes


@dataclass(frozen=True)
class ToolResult:
    text: str = ""
    images: Sequence[Image] = ()
    files: Sequence[File] = ()


def content(job: Job, result: ToolResult) -> str | list[str | BinaryContent]:
    """Save the result's files, and return what the model gets: masked text, and the images that it can be sent."""
    mask = job.session.current.mask
    notes = [_save(job, file) for file in result.files]
    images = []
    for number, image in enumerate(result.images[:MOST_IMAGES], start=1):
        if not image.media_type:
            notes.append(f"[Image {number} is not shown: it is not PNG, JPEG, GIF or WebP.]")
        elif len(image.data) > IMAGE_BYTES:
            notes.append(f"[Image {number} is not shown: it is over {count(IMAGE_BYTES, 'byte')}.]")
        else:
            images.append(BinaryContent(image.data, media_type=image.media_type))
    if len(result.images) > MOST_IMAGES:
        notes.append(f"[Only the first {MOST_IMAGES} of {len(result.images)} images are shown.]")
    # Masked before it is cut, since half a key would no longer be recognised.
    lines = [clip(cleaned(result.text, mask), TEXT_CHARS), *cleaned(notes, mask)]
    text = "\n".join(filter(None, lines))
    if not images:
        return text
    return [text or f"[{count(len(images), 'image')}]", *images]


def _save(job: Job, file: File) -> str:
    name = PurePath(file.name)
    path = f"{FILES_FOLDER}/{name.name}"
    number = 1
    while paths.writable(job, path).exists():
        number += 1
        path = f"{FILES_FOLDER}/{name.stem}-{number}{name.suffix}"
    paths.writable(job, path).save(file.data)
    return f"[Saved {count(len(file.data), 'byte')} as {path}]"


def text_of(part: ToolReturnPart) -> str:
    """Return a result's text, without its images."""
    return part.model_response_str(wrap_if_error=False)


def images_of(part: object) -> list[BinaryContent]:
    """Return the images of a message's part. Only a tool's result has any."""
    if not isinstance(part, ToolReturnPart):
        return []
    return [file for file in part.files if isinstance(file, BinaryContent)]


def has_images(messages: Sequence[ModelMessage]) -> bool:
    return any(images_of(part) for message in messages for part in message.parts)


def without_images(messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    """Return the messages for a model that cannot see, with a note where each result's images were."""
    return [
        replace(message, parts=[*map(_text_only, message.parts)]) if isinstance(message, ModelRequest) else message
        for message in messages
    ]


def _text_only(part: ModelRequestPart) -> ModelRequestPart:
    if not (isinstance(part, ToolReturnPart) and part.files):
        return part
    note = f"[{count(len(part.files), 'image')} not shown. {CANNOT_SEE}]"
    return ToolReturnPart(part.tool_name, f"{text_of(part)}\n{note}", part.tool_call_id, outcome=part.outcome)
