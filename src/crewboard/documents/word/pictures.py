"""Images in the forms that every version of Word shows."""

import io
from typing import NamedTuple

from PIL import Image, ImageOps, UnidentifiedImageError

from crewboard.documents.pdf.typeset import image_png
from crewboard.domain.errors import Invalid

_MOST_PIXELS = (2400, 2400)
_EMUS_IN_POINT = 12_700


class Picture(NamedTuple):
    data: bytes
    suffix: str  # png or jpeg
    width: int  # in pixels
    height: int

    def emus(self, most_width: float, most_height: float) -> tuple[int, int]:
        """Return its size in Word's unit: as on a screen, or smaller so as to fit a box of this many points."""
        scale = min(0.75, most_width / self.width, most_height / self.height) * _EMUS_IN_POINT
        return round(self.width * scale), round(self.height * scale)


def picture(data: bytes) -> Picture:
    try:
        return _converted(data)
    except UnidentifiedImageError:
        return _converted(image_png(data))  # SVG
    except (OSError, Image.DecompressionBombError) as error:
        raise Invalid(f"An image is damaged or too large: {error}") from None


def _converted(data: bytes) -> Picture:
    with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP")) as image:
        is_photo = image.format in ("JPEG", "MPO")
        image.thumbnail(_MOST_PIXELS)
        upright = ImageOps.exif_transpose(image).convert("RGB" if is_photo else "RGBA")
    suffix = "jpeg" if is_photo else "png"
    output = io.BytesIO()
    upright.save(output, suffix, quality=90)
    return Picture(output.getvalue(), suffix, upright.width, upright.height)
