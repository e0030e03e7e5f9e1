"""GitHub, and GitHub Enterprise Server."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import ClassVar

from crewboard.forges.forge import Failure, Forge, Labelling, Post, Pull, login, pull_from, report


class GitHub(Forge):
    TOKEN = "GITHUB_TOKEN"
    PAGE: ClassVar[Mapping[str, int]] = {"per_page": 100}
    RIGHT = "push"

    def api(self, server: str) -> str:
        return "https://api.github.com" if server.endswith("://github.com") else f"{server}/api/v3"

    def labellings(self, number: int) -> Iterator[tuple[str, Labelling]]:
        for event in self.every(f"/issues/{number}/events"):
            if event["event"] == "labeled":
                at = datetime.fromisoformat(event["created_at"])
                yield event["label"]["name"], Labelling(login(event, "actor"), at)

    def pull_of(self, branch: str, base: str) -> Pull | None:
        found = self.client.get("/pulls", state="all", head=f"{self.owner}:{branch}")
        return pull_from(found[0]) if found else None

    def reviews(self, number: int) -> list[Post]:
        submitted = {one["id"]: one for one in self.every(f"/pulls/{number}/reviews") if one["state"] != "PENDING"}
        posts = [
            Post(f"review {one['id']}", login(one), one["body"])
            for one in submitted.values()
            if one["state"] in ("COMMENTED", "CHANGES_REQUESTED")
        ]
        for one in self.every(f"/pulls/{number}/comments"):
            if one["pull_request_review_id"] in (None, *submitted):
                line = one.get("line") or one.get("original_line")
                posts.append(Post(f"line {one['id']}", login(one), one["body"], one["path"], line))
        return posts

    def failures(self, commit: str) -> list[Failure]:
        found = self.failed_statuses(commit, "state")
        for run in self.every(f"/commits/{commit}/check-runs", "check_runs"):
            if run["conclusion"] in ("failure", "timed_out"):
                output = run["output"]
                said = report(output["title"], output["summary"], output["text"], run["html_url"])
                is_a_job = (run["app"] or {}).get("slug") == "github-actions"
                found.append(Failure(f"check {run['id']}", run["name"], said, run["id"] if is_a_job else None))
        return found
