"""What the gate needs to know of the workers: who can take a task, and what is running already."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence

from crewboard.board import outages
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.states import WorkspaceKind


class Capacity(ABC):
    """Who can take tasks, across a home's boards. One implementation stands for this host, and one for a fleet."""

    def __init__(self, slots: int | None) -> None:
        self.slots = slots  # None when no dispatcher runs, and 0 while it drains
        self.host: str | None = None  # in a fleet, the one whose slots and folders these are
        self.pauses: dict[str, outages.Outage] = {}
        self.working = 0
        self.by_host: Counter[str | None] = Counter()
        self.by_profile: Counter[str] = Counter()
        self.folders: dict[str, str] = {}  # a `dir:` path, and the task that is writing in it

    @abstractmethod
    def cap(self, board: str, profile: str) -> int | None:
        """Return how many runs the profile may have at once. Raises if it cannot work on the board."""

    @abstractmethod
    def check_model(self, board: str, profile: str, task_model: str | None) -> None:
        """Raise if no worker can be had for the profile with this model."""

    @abstractmethod
    def routes(self, board: str, profile: str, task_model: str | None) -> Sequence[outages.Subjects]:
        """Return the ways to reach the model, each as the subjects under which it can be paused."""

    @abstractmethod
    def can_run_on(self, host: str, profile: str) -> bool:
        """Say whether a task that is tied to this host can get a worker of the profile."""

    @abstractmethod
    def disk_shortage(self, folder: str | None) -> Reason | None:
        """Return what is short on the disk of a folder, or of the home."""

    def for_card(self, task: Task) -> "Capacity":
        """Return the part of the capacity that the task can use."""
        return self

    def add(self, task: Task, profile: str | None, host: str | None) -> None:
        """Count a live run. `host` is None for a task that is worked by hand."""
        is_ours = self.host is None or host in (None, self.host)
        if host and is_ours:
            self.working += 1
        self.by_host[host] += 1
        self.by_profile[profile or ""] += 1
        if is_ours and task.workspace_kind is WorkspaceKind.DIR and task.workspace_path:
            self.folders[task.workspace_path] = task.id
