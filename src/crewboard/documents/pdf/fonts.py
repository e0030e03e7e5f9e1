"""Which characters this machine's fonts can draw."""

import re

import typst

from crewboard.domain.errors import NotFound

_CJK = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]")
_DRAW = b"#sys.inputs.text"


def check_fonts(text: str, fonts: typst.Fonts) -> list[str]:
    """Return a warning if some characters have no font. Raise if a whole script has none."""
    if not _drawable("".join(set(_CJK.findall(text))), fonts):
        raise NotFound(
            "This machine has no font for the Chinese, Japanese or Korean text. "
            "A person must install Noto Sans CJK (on Debian and Ubuntu: fonts-noto-cjk)."
        )
    others = sorted(one for one in set(_CJK.sub("", text)) if one.isprintable() and not one.isascii())
    if _drawable(" ".join(others), fonts):
        return []
    missing = " ".join(one for one in others[-200:] if not _drawable(one, fonts))
    return [f"No font on this machine has these, so they show as boxes: {missing}. Write it again without them."]


def _drawable(text: str, fonts: typst.Fonts) -> bool:
    """Say whether the fonts have every character. Typst draws a box for a missing one, and objects only in PDF/A."""
    try:
        typst.compile(_DRAW, font_paths=fonts, sys_inputs={"text": text}, pdf_standards="a-2b", timestamp=0)
    except typst.TypstError as error:
        return "could not be displayed" not in error.message
    return True
