"""Gitea."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import ClassVar
from urllib.parse import quote

from crewboard.forges.client import Gone
from crewboard.forges.forge import Failure, Forge, Labelling, Post, Pull, login, pull_from

_ADDED = "1"  # the body of an event that gives a label. One that takes it away has none


class Gitea(Forge):
    TOKEN = "GITEA_TOKEN"
    PAGE: ClassVar[Mapping[str, int]] = {"limit": 50}
    RIGHT = "admin"  # Gitea tells nobody else who has write access

    def api(self, server: str) -> str:
        return f"{server}/api/v1"

    def labellings(self, number: int) -> Iterator[tuple[str, Labelling]]:
        for event in self.every(f"/issues/{number}/timeline"):
            if event["type"] == "label" and event["body"] == _ADDED and event["label"]:
                yield event["label"]["name"], Labelling(login(event), datetime.fromisoformat(event["created_at"]))

    def pull_of(self, branch: str, base: str) -> Pull | None:
        try:
            return pull_from(self.client.get(f"/pulls/{quote(base, safe='')}/{quote(branch)}"))
        except Gone:
            return None

    def reviews(self, number: int) -> list[Post]:
        posts = []
        for review in self.every(f"/pulls/{number}/reviews"):
            if review["state"] in ("COMMENT", "REQUEST_CHANGES") and not review["dismissed"]:
                posts.append(Post(f"review {review['id']}", login(review), review["body"]))
            if review["state"] != "PENDING" and review["comments_count"]:
                for one in self.client.get(f"/pulls/{number}/reviews/{review['id']}/comments"):
                    line = one["position"] or one["original_position"] or None
                    posts.append(Post(f"line {one['id']}", login(one), one["body"], one["path"], line))
        return posts

    def failures(self, commit: str) -> list[Failure]:
        return self.failed_statuses(commit, "status")
