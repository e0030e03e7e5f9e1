"""A repository's instructions for agents, as its base commit has them. They are kept where no worker writes."""

import os
from pathlib import Path

from crewboard.domain.text import clip
from crewboard.settings.home import Home
from crewboard.workspaces.git.commands import Git

MOST_CHARS = 20_000
_NAMES = ("AGENTS.md", "CLAUDE.md")


def keep(home: Home, board: str, task_id: str, repository: Path, commit: str) -> None:
    """Keep the first of those files that the commit has, for the card's hand-offs."""
    file = _file(home, board, task_id)
    file.unlink(missing_ok=True)
    feed = "".join(f"{commit}:{name}\n" for name in _NAMES)
    rest = os.fsencode(Git(repository)("cat-file", "--batch", "--follow-symlinks", feed=feed))
    for name in _NAMES:
        header, _, rest = rest.partition(b"\n")
        if header.endswith(b" missing"):
            continue
        size = int(header.split()[-1])
        content, rest = rest[:size], rest[size + 1 :]
        text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").strip()
        if b" blob " in header and text and "\0" not in text:  # an encrypted file has NULs
            file.write_text(f"{name}\n{clip(text, MOST_CHARS)}", encoding="utf-8")
            return


def read(home: Home, board: str, task_id: str) -> tuple[str, str] | None:
    """Return the name and text of the file that was kept."""
    file = _file(home, board, task_id)
    if not file.exists():
        return None
    name, _, text = file.read_text(encoding="utf-8").partition("\n")
    return name, text


def _file(home: Home, board: str, task_id: str) -> Path:
    return home.worktrees(board) / f"{task_id}.rules"
