"""Tying a chat to a board and a shared folder."""

from hashlib import sha256

from crewboard.access.session import Session
from crewboard.domain.chat import Address
from crewboard.domain.errors import Invalid
from crewboard.domain.text import phrase
from crewboard.services.chat import inbox
from crewboard.services.chat.inbox import Thread
from crewboard.workspaces import folders


def changed(session: Session, address: Address, board: str | None, workspace: str | None) -> Thread:
    """Return the chat's tie with `board` and `workspace`. What is not given stays, or gets its default."""
    tied = inbox.thread(session, address)
    with session.on(board or tied.board or session.home.chosen_board()) as chosen, chosen.read():
        tied.board = chosen.board
    if workspace is None and not tied.workspace:
        name = f"{address.platform}-{sha256(str(address).encode()).hexdigest()[:12]}"
        workspace = f"dir:{session.home.threads / name}"
    if workspace is not None:
        kind, tied.workspace = folders.parse(session.home, workspace, remote=True)
        if kind not in ("dir", "scratch"):
            raise Invalid(phrase("A shared workspace is dir:PATH, or scratch for none."))
    return tied
