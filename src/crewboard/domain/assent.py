"""Whether a person's answer is a plain yes or no."""

import re
import unicodedata

_LONGEST = 200
_YES = (
    r"yes|y|yep|yeah|ok|okay|sure|fine|good|great|perfect|allow|approved?|accept(?:ed)?|agreed?|lgtm|looks good|"
    r"go(?: ahead)?|ship it|no problem|不错|是|好|行|可以|没问题|同意|允许|批准|通过|👍|👌|✅"
)
_POLITE = r"it|this|to me|please|thanks|thank you|的|了|吧|啊|谢谢"
_ASSENT = re.compile(rf"(?:please |i |我)?(?:{_YES})(?: ?(?:{_YES}|{_POLITE}))*")
_TINTS = re.compile("[\U0001f3fb-\U0001f3ff\ufe0f]")


def is_yes(answer: str) -> bool:
    """A yes with a condition, a remark or a question mark is no plain yes."""
    return bool(_ASSENT.fullmatch(_bare(answer)))


def is_no(answer: str) -> bool:
    return _bare(answer) in (
        "no",
        "n",
        "no thanks",
        "stop",
        "cancel",
        "quit",
        "不",
        "不要",
        "不用",
        "停",
        "停止",
        "取消",
    )


def _bare(answer: str) -> str:
    if len(answer := answer.strip()) > _LONGEST:
        return ""
    text = _TINTS.sub("", unicodedata.normalize("NFKC", answer).casefold())
    bare = "".join(" " if mark != "?" and unicodedata.category(mark)[0] in "PC" else mark for mark in text)
    return " ".join(bare.split())
