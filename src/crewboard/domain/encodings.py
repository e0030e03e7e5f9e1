"""Telling which encoding some text was saved in. Whatever reads people's text asks here."""

import codecs
import io
import re
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from crewboard.domain.errors import Invalid

BOM = "\ufeff"
_PIECE_BYTES = 65_536
_SAMPLE_BYTES = 16_384
_FEW_BYTES = 200  # that are not ASCII: too few to guess well from
_SHOWN_CHARS = 24
_MARKED = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
# What Windows and Excel save. A short text fits several equally well, and then the earliest is taken.
_LIKELY = ("gb2312", "cp1252", "cp950", "cp932", "gbk", "gb18030", "cp949", "cp1251", "cp1250")


class Encoding(NamedTuple):
    name: str  # a codec that leaves a byte-order mark in the text
    is_guess: bool = False

    def warning(self, what: str) -> str:
        """Return what to tell a person about a guess."""
        return f"{what} is not valid UTF-8, and was read as {self.name}. If that garbled it, save it as UTF-8."


def of_file(file: BinaryIO) -> Encoding:
    """Return the encoding of an open file, in bounded memory. Valid UTF-8 is always taken as that."""
    if name := marked(file.read(4)):
        return Encoding(name)
    file.seek(0)
    if _is_utf8(file):
        return Encoding("utf-8")
    file.seek(0)
    return Encoding(_guess(_sample(file)), is_guess=True)


def of_bytes(data: bytes) -> Encoding:
    return of_file(io.BytesIO(data))


def guess_note(file: BinaryIO, name: str) -> str:
    """Return what to tell a model about a guess. A wrong one can look right, so a weak one comes with its rivals."""
    note = f"Not valid UTF-8. Read as {name}, which is a guess"
    rivals = _other_readings(_sample(file), name)
    if not rivals:
        return f"{note}: if it looks garbled, give an encoding."
    return f"{note} from too little text to be sure. Give another encoding if it fits better: {'; '.join(rivals)}."


def _other_readings(sample: bytes, name: str) -> list[str]:
    """Return how a short sample's first characters that are not ASCII read in each other encoding that fits it."""
    if sum(byte > 127 for byte in sample) > _FEW_BYTES:
        return []
    names = {sample.decode(name, "replace"): name}
    for other in _LIKELY:
        with suppress(UnicodeDecodeError):
            names.setdefault(sample.decode(other), _as_saved(other))
    return [f"{other} gives {_not_ascii(text)}" for text, other in names.items() if other != name]


def _not_ascii(text: str) -> str:
    return " ".join(re.findall(r"[^\x00-\x7f]+", text))[:_SHOWN_CHARS]


def marked(start: bytes) -> str | None:
    """Return the encoding that a byte-order mark declares."""
    return next((name for name in _MARKED if start.startswith(BOM.encode(name))), None)


def decode(data: bytes) -> tuple[str, Encoding]:
    """Return the text, with no byte-order mark and with bare newlines, and its encoding."""
    encoding = of_bytes(data)
    text = data.decode(encoding.name, "replace").removeprefix(BOM)
    return text.replace("\r\n", "\n").replace("\r", "\n"), encoding


def decode_whole(data: bytes, what: str) -> tuple[str, Encoding]:
    """Decode text that will be kept or acted on. Raises if it is damaged, or is not text."""
    text, encoding = decode(data)
    is_damaged = data.decode(encoding.name, "replace") != data.decode(encoding.name, "ignore")
    if is_damaged or (encoding.is_guess and "\0" in text):
        raise Invalid(f"{what} is not UTF-8 text, and no other encoding fits it. Save it again as UTF-8.")
    return text, encoding


def decode_output(data: bytes) -> str:
    """Return a program's output. Its lines may be UTF-8, or those of a file in another encoding, side by side."""
    lines = data.splitlines(keepends=True)
    others = [] if b"\0" in data else [line for line in lines if _is_other(line)]
    whole = [line for line in others if line.endswith((b"\n", b"\r"))]  # the last may be cut inside a character
    name = of_bytes(b"".join(whole or others)).name
    if name == "utf-8":
        return data.decode(errors="replace")
    text = "".join(line.decode(name if _is_other(line) else "utf-8", "replace") for line in lines)
    return f"[Some lines are not UTF-8, and were read as {name}, which is a guess.]\n{text}"


def _is_other(line: bytes) -> bool:
    """Say whether a line is in another encoding, and not UTF-8 that was cut or damaged in a place or two."""
    kept, length = codecs.utf_8_decode(line, "ignore", False)
    bad_bytes = length - len(kept.encode())
    good_bytes = len(kept.encode()) - len(kept.encode("ascii", "ignore"))
    return bad_bytes > good_bytes / 4


def _is_utf8(file: BinaryIO) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        while piece := file.read(_PIECE_BYTES):
            decoder.decode(piece)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def _sample(file: BinaryIO) -> bytes:
    """Return the first lines that are not ASCII, each after the line before it. The rest would only dilute them."""
    sample = b""
    before = b""
    while len(sample) < _SAMPLE_BYTES:
        piece = file.read(_PIECE_BYTES)
        if not piece:
            break
        piece += file.readline(_PIECE_BYTES)  # so as not to end inside a character
        for line in piece.splitlines(keepends=True):
            if line.isascii():
                before = line[-200:]
            elif len(sample) < _SAMPLE_BYTES:
                sample += before + line
                before = b""
    return sample


def _guess(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    ranked = [
        (round(match.chaos, 2), -round(match.coherence, 1), _LIKELY.index(name))
        for match in from_bytes(sample, cp_isolation=list(_LIKELY), preemptive_behaviour=False)
        for name in match.could_be_from_charset
    ]
    if not ranked:
        return "utf-8"  # its damaged bytes then show as replacement characters
    return _as_saved(_LIKELY[min(ranked)[-1]])


def _as_saved(name: str) -> str:
    return "gbk" if name == "gb2312" else name  # Windows saves GBK, and GB2312 is its commonest part
