"""The language of a text. In a document it decides the fonts, the punctuation and the heading of the contents."""

import re
from typing import NamedTuple

from crewboard.domain.errors import Invalid


class Language(NamedTuple):
    code: str
    region: str | None = None


def parse_language(typed: str) -> Language:
    match = re.fullmatch(r"([a-z]{2,3})(?:[-_]([a-z]{2}))?", typed.strip().lower())
    if not match:
        raise Invalid(f'"{typed}" is not a language code. Give one like en, de or zh-TW.')
    return Language(match[1], match[2] and match[2].upper())


def guess_language(text: str) -> Language:
    """Tell Chinese, Japanese and Korean by their scripts. Any other text is taken for English."""
    han = "".join(re.findall("[\u3400-\u9fff]", text))
    kana = len(re.findall("[\u3040-\u30ff]", text))
    hangul = len(re.findall("[\uac00-\ud7a3]", text))
    words = len(re.findall("[A-Za-z]+", text))
    if len(han) + kana + hangul <= words:
        return Language("en")
    if hangul > len(han):
        return Language("ko")
    if kana > len(han) / 5:
        return Language("ja")
    is_traditional = len(han.encode("big5", "ignore")) > len(han.encode("gb2312", "ignore"))
    return Language("zh", "TW" if is_traditional else None)
