"""What the board asks of a forge. The calls that GitHub and Gitea answer alike are written here."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import ClassVar, NamedTuple
from urllib.parse import quote

from crewboard.domain.errors import Conflict
from crewboard.domain.records import Json
from crewboard.forges import addresses
from crewboard.forges.client import Client, Gone, Replies, Unavailable


class Issue(NamedTuple):
    number: int
    url: str
    title: str
    body: str
    author: str
    is_open: bool
    changed_at: datetime  # a comment or a label counts as a change too


class Labelling(NamedTuple):
    by: str
    at: datetime


class Pull(NamedTuple):
    number: int
    url: str
    head: str
    is_open: bool
    merged_as: str | None


class Post(NamedTuple):
    """A comment, a review, or a review's comment on a line."""

    key: str  # unique in its issue or pull request
    author: str
    text: str
    file: str | None = None
    line: int | None = None


class Failure(NamedTuple):
    """A job of CI that failed."""

    key: str
    name: str
    report: str
    job: int | None = None  # for its log


def login(item: Json, role: str = "user") -> str:
    """Return who made it, or "" for a deleted account or for what Gitea imported under another's name."""
    return "" if item.get("original_author") else str((item.get(role) or {}).get("login") or "")


def pull_from(item: Json) -> Pull:
    merged_as = (item.get("merge_commit_sha") or item["head"]["sha"]) if item.get("merged_at") else None
    return Pull(item["number"], item["html_url"], item["head"]["sha"], item["state"] == "open", merged_as)


class Forge(ABC):
    """One repository of a forge, for the length of one look at it."""

    TOKEN: ClassVar[str]
    PAGE: ClassVar[Mapping[str, int]]  # asks for the largest page
    RIGHT: ClassVar[str]  # what the token's user needs in the repository

    def __init__(self, url: str, variables: Mapping[str, str], known: Replies) -> None:
        self.url = url
        self.owner, name = url.split("/")[-2:]
        api = f"{self.api(addresses.server(url))}/repos/{self.owner}/{name}"
        self.client = Client(api, self.TOKEN, variables, known)
        self._writers: dict[str, bool] = {"": False}

    @abstractmethod
    def api(self, server: str) -> str:
        """Return the address of the server's API."""

    @abstractmethod
    def labellings(self, number: int) -> Iterator[tuple[str, Labelling]]:
        """Yield each label that the issue was ever given, oldest first."""

    @abstractmethod
    def pull_of(self, branch: str, base: str) -> Pull | None:
        """Return the pull request from a branch of this repository, whether or not it is open."""

    @abstractmethod
    def reviews(self, number: int) -> list[Post]:
        """Return what submitted reviews say, apart from the words that go with an approval."""

    @abstractmethod
    def failures(self, commit: str) -> list[Failure]:
        """Return the jobs whose latest run on the commit failed."""

    def log(self, failure: Failure) -> str:
        """Return the end of a job's log, where the forge gives it."""
        return self.client.tail(f"/actions/jobs/{failure.job}/logs") if failure.job else ""

    def close(self) -> None:
        self.client.close()

    def every(self, path: str, within: str = "", keep: Sequence[str] = (), **query: str) -> list[Json]:
        return self.client.every(path, within, keep, **query, **self.PAGE)

    def require_access(self) -> None:
        try:
            rights = self.client.get("").get("permissions") or {}
        except Gone:
            raise Unavailable(f"{self.url} has moved, does not exist, or is hidden from {self.TOKEN}.") from None
        if not rights.get(self.RIGHT):
            raise Unavailable(f'The user of {self.TOKEN} needs the right "{self.RIGHT}" in {self.url}.')

    def may_write(self, user: str) -> bool:
        if user not in self._writers:
            try:
                right = self.client.get(f"/collaborators/{quote(user, safe='')}/permission")["permission"]
            except Gone:
                right = None
            self._writers[user] = right in ("write", "admin", "owner")
        return self._writers[user]

    def labelled(self, label: str) -> list[int]:
        """Return the open issues that have the label, oldest first. Gitea lists all if it knows no such label."""
        fields = ("id", "number", "labels", "pull_request")
        items = self.every("/issues", keep=fields, state="open", labels=label)
        issues = [item for item in items if not item["pull_request"]]
        wanted = label.casefold()
        return sorted(one["number"] for one in issues if any(tag["name"].casefold() == wanted for tag in one["labels"]))

    def labelling(self, number: int, label: str) -> Labelling | None:
        """Return who last gave the issue the label."""
        found = [labelling for name, labelling in self.labellings(number) if name.casefold() == label.casefold()]
        return found[-1] if found else None

    def issue(self, number: int) -> Issue:
        item = self.client.get(f"/issues/{number}")
        changed_at = datetime.fromisoformat(item["updated_at"])
        body = item.get("body") or ""
        return Issue(number, item["html_url"], item["title"], body, login(item), item["state"] == "open", changed_at)

    def close_issue(self, number: int) -> None:
        if self.issue(number).is_open:
            self.client.send("PATCH", f"/issues/{number}", state="closed")

    def comments(self, number: int) -> list[Post]:
        """Return the comments on an issue or a pull request, oldest first."""
        items = self.every(f"/issues/{number}/comments")
        return [Post(f"comment {item['id']}", login(item), item.get("body") or "") for item in items]

    def comment(self, number: int, text: str) -> None:
        self.client.send("POST", f"/issues/{number}/comments", body=text)

    def pull(self, number: int) -> Pull:
        return pull_from(self.client.get(f"/pulls/{number}"))

    def open_pull(self, branch: str, base: str, title: str, body: str) -> Pull:
        try:
            return pull_from(self.client.send("POST", "/pulls", head=branch, base=base, title=title, body=body))
        except Gone as error:
            raise Conflict(f"{error} Does {self.url} have the branch {base}, and take pull requests?") from None

    def close_pull(self, number: int) -> None:
        self.client.send("PATCH", f"/pulls/{number}", state="closed")

    def failed_statuses(self, commit: str, field: str) -> list[Failure]:
        """Return the commit's failed statuses, whose state is in `field`."""
        items = self.every(f"/commits/{commit}/status", "statuses")
        return [
            Failure(f"status {commit} {one['id']}", one["context"], report(one["description"], one["target_url"]))
            for one in items
            if one[field] in ("failure", "error")
        ]


def report(*parts: str | None) -> str:
    return "\n".join(filter(None, parts))
