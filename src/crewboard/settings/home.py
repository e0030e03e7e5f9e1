"""The paths of a home's files and folders."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from crewboard.domain.errors import Invalid
from crewboard.settings.config_files import read_text

DEFAULT_BOARD = "default"


class Home:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = Path(path or os.environ.get("KANBAN_HOME") or "~/.kanban").expanduser().resolve()
        self.config = self.path / "config.toml"
        self.env = self.path / ".env"
        self.profiles = self.path / "profiles"
        self.boards = self.path / "boards"
        self.database = self.path / "database"  # the SQLite file of the home's own tables
        self.threads = self.path / "threads"  # the folders that chats share between their cards
        self.incoming = self.path / "incoming"  # copies of files from chat, until a card has them
        self.removed = self.path / "removed"
        self.current_board = self.path / "current-board"
        self.live = self.path / "live"  # locks, wake-up pipes and a kanban script: nothing here needs keeping
        self.reserve = self.live / "reserve"  # space that is given up when the disk is full
        self.temporary = self.live / "tmp"  # a folder for each live run
        self.drained = self.path / "drained"  # there from a drain until the next gateway
        self.dashboard_token = self.path / "dashboard-token"
        self.dashboard_address = self.path / "dashboard-address"  # where it last ran, for invitations
        self.gateway_log = self.path / "gateway.log"

    def make(self) -> None:
        if not self.boards.is_dir():
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.chmod(0o700)
            self.boards.mkdir(exist_ok=True)

    @cached_property
    def host(self) -> str:
        """This home's name among the hosts of a database. It is in a file, as machines' names change and repeat."""
        file = self.path / "host"
        if not file.exists():
            from crewboard.settings import disk

            self.make()
            with suppress(FileExistsError), disk.whole(file, once=True) as new:
                new.write(f"{os.uname().nodename.partition('.')[0].lower()}-{os.urandom(2).hex()}\n".encode())
        name = read_text(file).strip().lower()
        if not name:
            raise Invalid(f"{file} is empty. Write this host's name in it, or delete it to get a new name.")
        return name

    def worktrees(self, board: str) -> Path:
        """Return the folder with what the board remembers of its worktrees."""
        return self.boards.joinpath(board, "worktrees")

    def workspaces(self, board: str) -> Path:
        return self.boards.joinpath(board, "workspaces")

    def agent_homes(self, board: str) -> Path:
        return self.boards / board / "agent-homes"

    def files(self, board: str) -> Path:
        return self.boards / board / "files"

    def log(self, board: str, task_id: str, run_id: int) -> Path:
        return self.boards / board / "logs" / f"{task_id}-{run_id}.log"

    def switched_board(self) -> str:
        """Return the board that `boards switch` chose, or ""."""
        return read_text(self.current_board).strip() if self.current_board.exists() else ""

    def chosen_board(self) -> str:
        return os.environ.get("KANBAN_BOARD") or self.switched_board() or DEFAULT_BOARD
