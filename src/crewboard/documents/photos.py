"""A photo or screenshot in the form that every provider takes: upright, and no larger than a model can use."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from crewboard.domain.errors import Invalid, TooLarge

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".heic", ".heif", ".bmp")
LONGEST_SIDE = 1568
MOST_PIXELS = 1_200_000  # which is about the 1,600 tokens that an image is counted as
MOST_PARTS = 8
LARGEST_MEGAPIXELS = 64
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "HEIF", "BMP")
_PNG_BYTES = 400_000  # past this a JPEG is sent, since a conversation's images all travel in each request
_TALLEST = 2  # times its width, for each part


class Photo(NamedTuple):
    description: str
    parts: list[bytes]  # from top to bottom


def prepare(path: Path) -> Photo:
    """Return the image for a model. A very tall one comes in parts, so that its text stays legible."""
    image = _upright(path)
    description = f"{image.width} x {image.height} pixels"
    number = min(max(round(image.height / max(image.width, 600) / _TALLEST), 1), MOST_PARTS)
    if number > 1:
        description += f", in {number} parts from top to bottom"
    step = image.height / number
    overlap = step / 40  # so that a line of text on a cut is whole in one part
    boxes = [(0, part * step, image.width, min((part + 1) * step + overlap, image.height)) for part in range(number)]
    return Photo(description, [_encoded(image.crop(box)) for box in boxes])


def _upright(path: Path) -> "Image":
    from PIL import Image, ImageOps
    from pillow_heif import register_heif_opener

    register_heif_opener()
    too_large = TooLarge(f"{path.name} is over the limit of {LARGEST_MEGAPIXELS} megapixels. Ask for a smaller copy.")
    try:
        with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
            if image.width * image.height > LARGEST_MEGAPIXELS * 1_000_000:
                raise too_large
            return ImageOps.exif_transpose(image)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise Invalid(f"{path.name} is damaged, or is not a PNG, JPEG, WebP, GIF, HEIC or BMP image.") from None


def _encoded(image: "Image") -> bytes:
    from PIL import Image

    scale = min(1, LONGEST_SIDE / max(image.size), (MOST_PIXELS / image.width / image.height) ** 0.5)
    size = (max(1, int(image.width * scale)), max(1, int(image.height * scale)))
    if image.mode == "I;16":  # converting would clip its greys to white
        image = image.point(lambda grey: grey / 256)
    scaled = image.convert("RGBA").resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
    on_white = Image.new("RGB", size, "white")
    on_white.paste(scaled, mask=scaled)
    data = io.BytesIO()
    on_white.save(data, "PNG")
    if data.tell() > _PNG_BYTES:
        data = io.BytesIO()
        on_white.save(data, "JPEG", quality=85)
    return data.getvalue()
