"""One comment or file, by the id of its row."""

from crewboard.board.comments import COMMENTS
from crewboard.board.connection import Tx
from crewboard.board.files import FILES
from crewboard.domain.records import Comment, File


def comment(tx: Tx, comment_id: int) -> Comment | None:
    return COMMENTS.first(tx, "WHERE id = ?", comment_id)


def file(tx: Tx, file_id: int) -> File | None:
    return FILES.first(tx, "WHERE id = ?", file_id)
