"""The name, colour and logo that a document carries."""

import re
from pathlib import Path
from typing import NamedTuple

from crewboard.domain.errors import Invalid, TooLarge

COLOR = "#1f4e8c"
IMAGE_MEGABYTES = 20
_BRIGHTEST_TEXT = 105  # of 255


class Branding(NamedTuple):
    name: str = ""
    color: str = COLOR  # as #rrggbb
    logo: bytes | None = None


def parse_color(typed: str) -> str:
    """Return a colour as #rrggbb. It may be typed in either case, with three digits, or without the #."""
    digits = typed.strip().lower().removeprefix("#")
    if not re.fullmatch(r"([0-9a-f]{3}){1,2}", digits):
        raise Invalid(f'"{typed}" is not a colour. Give one like {COLOR}.')
    if len(digits) == 3:
        digits = "".join(digit * 2 for digit in digits)
    return f"#{digits}"


def read_image(file: Path) -> bytes:
    if file.stat().st_size > IMAGE_MEGABYTES * 1024 * 1024:
        raise TooLarge(f"{file.name} is over {IMAGE_MEGABYTES} MB. Use a smaller image.")
    return file.read_bytes()


def text_color(color: str) -> str:
    """Return the colour, darkened if it is too pale to be read on white."""
    red, green, blue = bytes.fromhex(color[1:])
    brightness = 0.3 * red + 0.59 * green + 0.11 * blue
    if brightness <= _BRIGHTEST_TEXT:
        return color
    return "#" + bytes(round(part * _BRIGHTEST_TEXT / brightness) for part in (red, green, blue)).hex()
