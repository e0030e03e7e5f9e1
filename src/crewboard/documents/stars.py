"""Where a single star cannot be multiplication, and so may mark italics.

`单价*数量*折扣` and `这是*重点*内容` have the same form. Both keep their stars: one that shows is untidy, but one
that is lost changes a sum. So italics need a gap outside each star: a space, a clause's punctuation or an enclosing
bracket.
"""

from unicodedata import category

_GAPS = ",.;:!?，。；：！？、—…<>"
_EITHER_SIDE = "\"'_~"  # these may open or close, so what lies beyond them decides
_REACH = 8


def may_open(text: str, start: int) -> bool:
    """Say whether no term ends before the star at `start`."""
    before = text[max(start - _REACH, 0) : start].rstrip(_EITHER_SIDE)
    return _is_gap(before[-1:], brackets=("Ps", "Pi"))


def may_close(text: str, end: int) -> bool:
    """Say whether no term starts at `end`, just after a star. A footnote's mark is none."""
    after = text[end : end + _REACH].lstrip(_EITHER_SIDE)
    return after.startswith("[^") or _is_gap(after[:1], brackets=("Pe", "Pf"))


def _is_gap(character: str, brackets: tuple[str, str]) -> bool:
    return not character.strip() or character in _GAPS or category(character) in brackets
