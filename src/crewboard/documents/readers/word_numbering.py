"""The numbers of a Word file's lists and headings. The file stores only the rules, yet people cite "clause 4.2"."""

import re
from xml.etree.ElementTree import Element

from crewboard.documents.readers.package import Part, attribute, child, children, setting

_ROMAN = {
    1000: "M",
    900: "CM",
    500: "D",
    400: "CD",
    100: "C",
    90: "XC",
    50: "L",
    40: "XL",
    10: "X",
    9: "IX",
    5: "V",
    4: "IV",
    1: "I",
}
_CHINESE_DIGITS = ["", *"一二三四五六七八九"]


class Numbering:
    def __init__(self, document: Part) -> None:
        self._lists = {attribute(one, "numId"): one for one in document.elements("numbering", "num")}
        schemes = document.elements("numbering", "abstractNum")
        self._schemes = {attribute(one, "abstractNumId"): one for one in schemes}
        self._counts: dict[str, dict[int, int]] = {}  # lists of one scheme count on from each other
        self._begun: set[tuple[str, int]] = set()

    def next_label(self, list_id: str, depth: int) -> str:
        """Count one more item, and return what stands before it."""
        levels = self._levels(list_id)
        if depth not in levels:
            return ""
        counts = self._counts.setdefault(setting(self._lists[list_id], "abstractNumId"), {})
        counts[depth] = self._restart(list_id, depth) or counts.get(depth, _start(levels[depth]) - 1) + 1
        for upper in levels.keys() & range(depth):  # a level that was skipped has used its first number
            counts.setdefault(upper, _start(levels[upper]))
        for deeper in [level for level in counts if level > depth]:
            del counts[deeper]
        if setting(levels[depth], "numFmt") == "bullet":
            return "  " * depth + "-"
        is_legal = child(levels[depth], "isLgl") is not None
        label = setting(levels[depth], "lvlText")
        for place in map(int, re.findall(r"%(\d)", label)):
            level = levels.get(place - 1, levels[depth])
            style = "decimal" if is_legal else setting(level, "numFmt")
            label = label.replace(f"%{place}", _spelled(counts.get(place - 1, _start(level)), style))
        return label

    def _levels(self, list_id: str) -> dict[int, Element]:
        if list_id not in self._lists:
            return {}
        listed = self._lists[list_id]
        scheme = self._schemes.get(setting(listed, "abstractNumId"), listed)
        if style := setting(scheme, "numStyleLink"):
            scheme = next((one for one in self._schemes.values() if setting(one, "styleLink") == style), scheme)
        levels = [*children(scheme, "lvl"), *listed.findall("{*}lvlOverride/{*}lvl")]
        return {int(attribute(level, "ilvl")): level for level in levels}

    def _restart(self, list_id: str, depth: int) -> int:
        """Return the number at which this list starts again, if this is its first item, or else 0."""
        if (list_id, depth) in self._begun:
            return 0
        self._begun.add((list_id, depth))
        for override in children(self._lists[list_id], "lvlOverride"):
            if attribute(override, "ilvl") == str(depth):
                return int(setting(override, "startOverride") or 0)
        return 0


def _start(level: Element) -> int:
    return int(setting(level, "start") or 0)


def _spelled(number: int, style: str) -> str:
    if style == "none":
        return ""
    if style == "decimalZero":
        return f"{number:02}"
    if style.endswith(("Letter", "Roman")) and 0 < number < 4000:
        text = _roman(number) if style.endswith("Roman") else _letters(number)
        return text.lower() if style.startswith("lower") else text
    if "Counting" in style and 0 < number < 100:
        return _chinese(number)
    return str(number)


def _letters(number: int) -> str:
    rounds, place = divmod(number - 1, 26)
    return chr(ord("A") + place) * (rounds + 1)


def _roman(number: int) -> str:
    text = ""
    for value, letters in _ROMAN.items():
        times, number = divmod(number, value)
        text += letters * times
    return text


def _chinese(number: int) -> str:
    tens, ones = divmod(number, 10)
    if not tens:
        return _CHINESE_DIGITS[ones]
    return f"{_CHINESE_DIGITS[tens]}十{_CHINESE_DIGITS[ones]}".removeprefix("一")
