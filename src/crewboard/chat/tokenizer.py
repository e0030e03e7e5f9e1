"""What phones and Chinese keyboards type, read as a command. Only syntax is normalised: text stays as typed."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from crewboard.calls.parameters import Parameter
from crewboard.calls.parser import COMMON, GROUP_ALIASES, Usage, placeholder, shape, spellings
from crewboard.domain.errors import TooLarge, suggestion
from crewboard.domain.text import one_line, phrase
from crewboard.settings.declared import own_settings

_LONGEST = 150_000  # characters; reading takes some microseconds a word, while the chat waits
_UNSEEN = "\u00ad\u061c\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
_DASHES = "-‐‑‒–—―−﹘﹣－"
_CLOSERS = {
    **dict.fromkeys('"“”＂', '"”＂'),
    **dict.fromkeys("'‘’＇", "'’＇"),
    **dict(zip("„‚«»‹「『｢〝", ["“”", "‘’", *"»«›」』｣", "〞〟"], strict=True)),
}
_PARTNERS = {"“": "”", "‘": "’"} | {mark: mark for mark in "\"”＂'’＇"}
_APOSTROPHES = "'‘’＇"
_OPENERS = "".join(_CLOSERS)
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
_PLAIN = _NARROW | dict.fromkeys(map(ord, _DASHES), ord("-")) | dict.fromkeys(map(ord, _UNSEEN))

_GAP = re.compile(rf"[\s{_UNSEEN}]*")
_WORD = re.compile(r"\S+")
_VERB = re.compile(rf".[^\s{_OPENERS}]*")
_LETTER = "A-Za-zＡ-Ｚａ-ｚ"
_NAME = rf"[{_LETTER}0-9０-９_＿\-－{_UNSEEN}]"
_FLAG = re.compile(rf"([{_DASHES}][{_DASHES}{_UNSEEN}]{{0,3}})([{_LETTER}][{_LETTER}{_DASHES}{_UNSEEN}]{{0,40}})")
_AFTER_FLAG = re.compile(rf"([=＝])|(?=[\s{_OPENERS}]|\Z)")
_GLUED = re.compile(
    rf"(?<![{_DASHES}])([{_DASHES}]{{1,2}})([{_LETTER}]{{2,20}}(?:[-－][{_LETTER}]{{2,20}})?)(?![{_LETTER}{_DASHES}/.])"
)
_AFTER_QUOTE = re.compile(rf"[{_UNSEEN}]*(?:\s|\Z|[{_DASHES}]{{1,3}}[{_LETTER}])")
_COMMAND = re.compile(rf"{_GAP.pattern}(?:[@＠][^\s/／]+\s{_GAP.pattern}|[@＠][^\s/／]+)?[/／](\S+)")
_AT = re.compile(rf"{_GAP.pattern}[@＠]")
_IN_WORD = rf"(?:[^\W\u2e80-\ud7a3]|[\-－＿\u0300-\u036f{_UNSEEN}])"  # Chinese and the like put no space after a name
_MID_WORD = re.compile(rf"(?<={_IN_WORD}){_IN_WORD}")
_UNKNOWN_NAME = re.compile(rf"{_NAME}{_IN_WORD}*")
_LONGEST_NAME = 100
_AFTER_MENTION = re.compile(rf"[\s{_UNSEEN},:，：、]*")
_SETS_SECRET = re.compile(
    r"\s*(?:@[^\s/]+\s*)?(?:`?kanban\s+config\s+set\b|/kanban\S*\s+(?:-+(?:json|board[=\s]+\S+)\s+)*"
    r"(?:setup\b|config\s+(?!-*(?:get|list|ls|help|h)\b)\S))"
)
_BETWEEN = rf"[\s=:`{_OPENERS}」』]+"
_SETS_VARIABLE = re.compile(
    rf"(?<![A-Za-z])(?i:(?P<config>conf\w{{0,9}}\s+)?set){_BETWEEN}(?P<name>[A-Z][A-Z0-9_]*)"
    rf"(?={_BETWEEN}(?P<to>to\s{_BETWEEN[:-1]}*)?(?P<value>[A-Za-z0-9][!-~]{{3,200}})(?P<last>[^\w\n]{{0,9}}$)?)",
    re.MULTILINE,
)
_LONGEST_WORD = 20
WITHHELD = "/kanban config set …"

_CODES = {"ID", "PARENT", "CHILD", "PROFILE", "BOARD", "DURATION", "TIME", "STATUS"}


class _Piece(NamedTuple):
    text: str  # without its quotes
    start: int
    end: int


def command(text: str) -> list[str] | None:
    """Return the words after `/kanban`, ready for `parse`, or None if the message is no such command."""
    match = _COMMAND.match(text)
    if not match or _plain(match[1]).lower().partition("@")[0] != "kanban":
        return None
    if len(text) > _LONGEST:
        raise TooLarge(
            phrase(
                "A command from chat holds at most {longest:,} characters. The command line takes more.",
                longest=_LONGEST,
            )
        )
    return _Reader(text, match.end()).words()


def without_secret(text: str, declared: Collection[str]) -> str:
    """Return what to store of a message. One that tries to set a key is refused, and must reach no history or model.

    `declared` are the variables that the home treats as secrets.
    """
    plain = _plain(text)
    if _SETS_SECRET.match(plain[:200].lower()):
        return WITHHELD
    if any(_holds_key(match, declared) for match in _SETS_VARIABLE.finditer(plain)):
        return WITHHELD
    return text


def _holds_key(match: re.Match[str], declared: Collection[str]) -> bool:
    """Return whether it gives a value to a declared secret, or is a `config set` that would declare one.

    An ordinary word after the name is the rest of a sentence, unless it ends a `config set` line.
    """
    is_command = bool(match["config"]) and not match["to"] and match["name"] not in own_settings()
    if is_command and match["last"] is not None:
        return True
    value = match["value"]
    is_word = len(value) <= _LONGEST_WORD and not any(map(str.isdigit, value))
    return not is_word and (is_command or match["name"] in declared)


def mention(text: str, names: Collection[str] = ()) -> tuple[str, str] | None:
    """Return the name and the request in "@researcher look into X". The longest of `names` wins, or else one word."""
    at = _AT.match(text)
    if not at:
        return None
    known = {_folded(name): name for name in names}
    start = at.end()
    ends = range(min(len(text), start + _LONGEST_NAME), start, -1)
    whole = (end for end in ends if _folded(text[start:end]) in known and not _MID_WORD.match(text, end))
    end = next(whole, None) or _skip(_UNKNOWN_NAME, text, start)
    name = _folded(text[start:end])
    if not name:
        return None
    return known.get(name, name), text[_skip(_AFTER_MENTION, text, end) :].rstrip()


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", _plain(name)).lower()


def _plain(text: str) -> str:
    return text.translate(_PLAIN)


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    """Return where a match at `start` ends, or `start` if there is none."""
    match = pattern.match(text, start)
    return match.end() if match else start


def _is_code(parameter: Parameter) -> bool:
    """Return whether it takes an id, a number or a choice, in which a full-width form means nothing."""
    found = shape(parameter)
    return found.kind in (int, float) or bool(found.choices) or placeholder(parameter) in _CODES


def _value(parameter: Parameter, text: str) -> str:
    return _plain(text) if _is_code(parameter) else text


def _pairs(text: str, opener: str) -> dict[int, int | None]:
    """Return where each quotation that `opener` starts ends: None if it closes inside a word, and so is text.

    A mark of another keyboard closes it only if its own partner does not.
    """
    by_any = _closed_by(text, opener, _CLOSERS[opener])
    by_partner = _closed_by(text, opener, _PARTNERS.get(opener, _CLOSERS[opener]))
    return by_any | {start: end for start, end in by_partner.items() if end}


def _closed_by(text: str, opener: str, closers: str) -> dict[int, int | None]:
    pairs: dict[int, int | None] = {}
    opened: list[int] = []
    for match in re.finditer(f"[{opener}{closers}]", text):
        at = match.start()
        mark = match[0]
        closes = mark in closers and bool(opened)
        if closes and _AFTER_QUOTE.match(text, at + 1):
            pairs[opened.pop()] = at
        elif mark == opener and (mark not in closers or text[at - 1].isspace() or text[at - 1] in f"=＝{_UNSEEN}"):
            opened.append(at)
        elif closes and not (mark in _APOSTROPHES and text[at + 1].isalnum()):
            pairs[opened.pop() if len(opened) > 1 else opened[0]] = None
        elif mark == opener and mark not in _APOSTROPHES:
            opened.append(at)
    return pairs


class _Reader:
    """Reads one command from left to right. `at` is how far it has come."""

    def __init__(self, text: str, start: int) -> None:
        self.text = text
        self.at = start
        self.pairs: dict[str, dict[int, int | None]] = {}
        self.flags = _by_flag(COMMON)
        self.options: list[str] = []

    def words(self) -> list[str]:
        """Return the verb's name, followed by its arguments."""
        verbs = spellings()
        name: list[str] = []
        while " ".join(name) not in verbs and self._more():
            if name and self.text[self.at] in _DASHES:
                break
            if flag := self._flag():
                self._option(flag, greedy=False)
                continue
            word = _plain(self._piece(_VERB).text).lower()
            name.append(word if name else GROUP_ALIASES.get(word, word))
            if not any(f"{known} ".startswith(" ".join(name) + " ") for known in verbs):
                break
        if verb := verbs.get(" ".join(name)):
            file_flags = [one for one in verb.terminal_flags if one.name == "file"]  # read, so as to be refused
            return name + self._arguments([*verb.parameters, *file_flags])
        rest = []
        while self._more():
            rest.append(self._flag(any_name=True) or self._piece().text)
        return [*name, *rest, *self.options]

    def _arguments(self, parameters: Sequence[Parameter]) -> list[str]:
        """Read the rest as a verb's positionals and options."""
        self.flags |= _by_flag(parameters)
        wanted = [one for one in parameters if not one.flag]
        required = sum(one.required for one in wanted)
        ends_in_text = bool(wanted) and wanted[-1].traits.is_text
        values: list[str] = []
        only_text = False
        while self._more():
            flag = None if only_text else self._flag()
            if flag:
                self._option(flag, greedy=len(values) >= max(required, bool(wanted)))
                continue
            piece = self._piece(flags=not only_text)
            if not only_text and _plain(self.text[piece.start : piece.end]) == "--":
                only_text = True
            elif ends_in_text and len(values) == len(wanted) - 1:
                values.append(self._phrase(piece, to_the_end=only_text))
            elif ends_in_text and len(values) == len(wanted):
                raise Usage(
                    phrase(
                        '"{text}" is one word too many. Put quotes around text with spaces.',
                        text=one_line(piece.text, 60),
                    )
                )
            elif wanted:
                parameter = wanted[min(len(values), len(wanted) - 1)]  # the last may take several
                values.append(_value(parameter, piece.text))
            else:
                values.append(piece.text)
        if any(value.startswith("-") for value in values):
            return [*self.options, "--", *values]
        return [*values, *self.options]

    def _option(self, flag: str, *, greedy: bool) -> None:
        """Read a flag's value. `greedy` says that no positional is waiting, so loose words belong to the flag."""
        one = self.flags.get(flag)
        attached = self.text[self.at - 1] in "=＝"
        if not one:
            raise Usage(
                phrase(
                    "There is no option {flag}.{hint} If it is text, put it in quotes.",
                    flag=flag,
                    hint=suggestion(flag, self.flags),
                )
            )
        if shape(one).kind is bool and not attached:
            self.options.append(flag)
            return
        if not self._more() or self._flag():
            raise Usage(
                phrase("{flag} needs a value. If the value looks like an option, put quotes around it.", flag=flag)
            )
        piece = self._piece()
        value = self._phrase(piece) if greedy and one.traits.is_text else _value(one, piece.text)
        self.options.append(f"{flag}={value}")

    def _phrase(self, first: _Piece, *, to_the_end: bool = False) -> str:
        """Read the words up to the next flag. Quotes are syntax only when they hold all of it."""
        last = first
        while self._more():
            start = self.at
            if not to_the_end and self._flag():
                self.at = start
                break
            last = self._piece(lenient=True, flags=not to_the_end)
        if last is first:
            return first.text
        whole = self.text[first.start : last.end]
        return whole[1:-1] if self._closes_late(first, last.end - 1) else whole

    def _closes_late(self, first: _Piece, end: int) -> bool:
        """Return whether the mark at `end` is what closes `first`, whose own last mark is then text: "a 27" screen"."""
        is_quotation = first.end - first.start > len(first.text)
        if not is_quotation or self.text[end] not in _CLOSERS[self.text[first.start]]:
            return False
        is_inches = self.text[end - 1].isdigit() and not first.text[-1:].isdigit()
        return not is_inches and end not in self._ends_of_quotations

    @cached_property
    def _ends_of_quotations(self) -> set[int | None]:
        """The marks that close a quotation. A mark before a space begins none."""
        pairs = (pair for opener in _CLOSERS for pair in _pairs(self.text, opener).items())
        return {end for start, end in pairs if not self.text[start + 1].isspace()}

    def _more(self) -> bool:
        """Skip spaces, and return whether any text is left."""
        self.at = _skip(_GAP, self.text, self.at)
        return self.at < len(self.text)

    def _flag(self, *, any_name: bool = False) -> str | None:
        """Take the flag that stands here. A dash before any other word is punctuation, unless it looks like a typo."""
        match = _FLAG.match(self.text, self.at)
        if not match:
            return None
        after = _AFTER_FLAG.match(self.text, match.end())
        if not after:
            return None
        dashes = _plain(match[1])
        name = _plain(match[2]).lower()
        flag = f"-{name}" if len(name) == 1 else f"--{name}"
        if flag not in self.flags and not any_name:
            doubled = len(dashes) > 1 and match[1][-1] in "-－"
            is_typo = match[1] != "-" and len(name) > 4 and suggestion(name, [one.lstrip("-") for one in self.flags])
            if not doubled and not is_typo:
                return None
        self.at = after.end()
        return flag

    def _piece(self, word: re.Pattern[str] = _WORD, *, lenient: bool = False, flags: bool = True) -> _Piece:
        """Read one word, or one quotation. `lenient` takes a quote that is never closed for text."""
        start = self.at
        mark = self.text[start]
        if mark in _CLOSERS:
            if mark not in self.pairs:
                self.pairs[mark] = _pairs(self.text, mark)
            if end := self.pairs[mark].get(start):
                self.at = end + 1
                return _Piece(self.text[start + 1 : end], start, self.at)
            if start not in self.pairs[mark] and mark not in _APOSTROPHES and not lenient:
                raise Usage(
                    phrase(
                        "The quote in {text} is never closed. Close it or remove it.",
                        text=one_line(self.text[start:], 40),
                    )
                )
        self.at = _skip(word, self.text, start)
        if flags:
            self.at = self._before_flag(start, self.at)
        text = self.text[start : self.at].rstrip(_UNSEEN)
        return _Piece(text, start, start + len(text))

    def _before_flag(self, start: int, end: int) -> int:
        """Return where a word ends if a flag is joined to it. Only a flag whose value is checked is guessed at."""
        for match in _GLUED.finditer(self.text, start, end):
            flag = f"--{_plain(match[2]).lower()}"
            inside = match.start() > start
            apart = _AFTER_FLAG.match(self.text, match.end())
            follows_chinese = inside and self.text[match.start() - 1] >= "\u2e80"
            is_hyphen = match[1] in "-‐‑" and not (apart and follows_chinese)
            is_chinese_dash = match[1] == "——" and inside and not apart
            if flag not in self.flags or is_hyphen or is_chinese_dash:
                continue
            if inside and apart and _is_code(self.flags[flag]):
                return match.start()
            raise Usage(
                phrase(
                    '"{text}" may hold the option {flag}. Put spaces around the option, or quotes around the text.',
                    text=one_line(self.text[start:end], 60),
                    flag=flag,
                )
            )
        return end


def _by_flag(parameters: Sequence[Parameter]) -> dict[str, Parameter]:
    return {flag: one for one in parameters for flag in (one.flag or "").split()}
