"""Feedback that names a file and a line."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from crewboard.board import comments
from crewboard.board.connection import Tx
from crewboard.domain.errors import Invalid, TooLarge, phrase
from crewboard.domain.text import one_line

MOST = 25  # so that a hand-off has them all
_FORM = re.compile(r"([^\n]+?)[:：] ?(\d{1,9})(?:-\d+)?(?:[:：]|\s)\s*(\S.*)", re.DOTALL)


class LineComment(NamedTuple):
    file: str
    line: int
    text: str


def parse(typed: Sequence[str]) -> list[LineComment]:
    if len(typed) > MOST:
        raise TooLarge(phrase("The limit is {most} comments on lines. Put the rest in the feedback.", most=MOST))
    return [_parse(one) for one in typed]


def add(tx: Tx, task_id: str, author: str, run_id: int | None, remarks: Sequence[LineComment]) -> None:
    for file, line, text in remarks:
        comments.add(tx, task_id, author, f"{file}:{line}: {text}", run_id, file=file, line=line)


def _parse(typed: str) -> LineComment:
    found = _FORM.fullmatch(typed.strip())
    if not found or int(found[2]) == 0:
        raise Invalid(f'"{one_line(typed)}" is not FILE:LINE: TEXT, such as "app/login.py:42: This drops the query".')
    file = posixpath.normpath(found[1].strip())
    if file.split("/")[0] in ("", ".."):
        raise Invalid(f'"{one_line(file)}" is not a path from the top of the work, such as app/login.py.')
    return LineComment(file, int(found[2]), found[3])
