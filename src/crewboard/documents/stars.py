"""Telling a star that multiplies from one that marks italics, where no space is beside it.

`单价*数量*折扣` and `这是*重点*内容` have the same form, so only their words tell them apart. In doubt the stars stay:
lost italics look untidy, but a lost star changes a sum.
"""

import re

_BETWEEN_TERMS = re.compile(r"[\w%)）]\*[\w(（$¥￥]")
_QUANTITY = "价量数率额费长宽高深厚重度积比扣本资入润利金税值时天月年人次款"  # how the name of one ends
_STRESSED = re.compile(rf"\*(?!\d)\w+(?<![{_QUANTITY}\d])\*")
_STRESSED_LAST = re.compile(rf"(?<!\w){_STRESSED.pattern}\Z")
_PROSE = re.compile(rf"[\u3040-\u9fff\uac00-\ud7af](?<![{_QUANTITY}]){_STRESSED.pattern}(?![\d(（])")
_CLAUSE_END = re.compile(r"[，。；！？\n]")
_OPERATOR = re.compile(r"[=＝≈+＋/÷×]")
_REACH = 80  # characters on each side of a star


def is_between_terms(text: str, at: int) -> bool:
    return bool(_BETWEEN_TERMS.fullmatch(text[at - 1 : at + 2]))


def opens(text: str, at: int) -> bool:
    """Say whether such a star starts italics: it and the next enclose a word, in a clause that is no sum."""
    if not _PROSE.match(text, at - 1, at + _REACH):
        return False
    clause = _CLAUSE_END.split(text[max(at - _REACH, 0) : at])[-1] + _CLAUSE_END.split(text[at : at + _REACH])[0]
    return not _OPERATOR.search(clause) and clause.count("*") % 2 == 0


def closes(text: str, at: int) -> bool:
    """Say whether such a star may end italics. Before a figure, it ends only those of a single word."""
    return not text[at + 1].isdigit() or bool(_STRESSED_LAST.search(text, max(at - _REACH, 0), at + 1))
