"""Running one job through `kanban`, and grading it."""

import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crewboard.domain.spend import Spend
from evals.homes import Kanban
from evals.job import Card, Failed, Job, Outcome
from evals.site import Site, serving


@dataclass
class Result:
    name: str
    fault: str | None = None  # None is a pass
    spend: Spend = field(default_factory=Spend)
    seconds: float = 0


def run(name: str, job: Job, place: Path, variables: Mapping[str, str], seconds: float | None) -> Result:
    """Run a job in the new folder `place`, for at most `seconds`."""
    result = Result(name)
    began = time.monotonic()
    place.mkdir(parents=True)
    remark = ""
    with serving(Site(job.pages)) as site:
        search = {"KANBAN_SEARCH_ENGINE": "searxng", "KANBAN_SEARCH_URL": f"http://{site.host}"}
        kanban = Kanban(place, {**variables, **search})
        try:
            kanban("profiles", "create", "researcher", "--allow-hosts", site.host)
            root_id = _put_up(kanban, job)
            if job.change:
                site.on_first_visit = lambda: kanban("comment", root_id, job.change)
            finished = kanban.finish(root_id, seconds)
            result.spend = Spend(**kanban("stats")["spend"])
            tasks = kanban("list")
            remark = _why_unfinished(tasks)
            job.grade(_outcome(kanban, root_id, tasks, finished, site))
        except Failed as failure:
            result.fault = f"{failure}{remark}"
    result.seconds = time.monotonic() - began
    return result


def require_model(variables: Mapping[str, str]) -> None:
    """Raise if `kanban` refuses the model, or finds no key for it. It sends no request."""
    with tempfile.TemporaryDirectory() as place:
        Kanban(Path(place), variables)("run", "Nothing", "--detach")


def _put_up(kanban: Kanban, job: Job) -> str:
    """Create the job's card, and return its id."""
    if job.role == "orchestrator" and not job.files:
        return kanban("run", job.goal, "--detach")["tasks"][0]["id"]
    if job.role != "researcher":
        kanban("profiles", "create", job.role)
    title, _, body = job.goal.partition("\n")
    options = ["--assignee", job.role, "--body", body]
    if job.files:
        folder = kanban.folder_with({name: text.encode() for name, text in job.files.items()})
        options += ["--workspace", f"dir:{folder}"]
    return kanban("create", title, *options)["id"]


def _why_unfinished(tasks: list[dict[str, Any]]) -> str:
    """Return the state of the newest card that is not done, to follow a grader's reason."""
    unfinished = [task for task in tasks if task["status"] not in ("done", "todo")]
    if not unfinished:
        return ""
    task = max(unfinished, key=lambda task: task["created_at"])
    reason = task["block_reason"] or task["waiting"] or "time ran out"
    return f" ({task['assignee']}, {task['status']}: {' '.join(reason.split())[:200]})"


def _outcome(
    kanban: Kanban, root_id: str, tasks: list[dict[str, Any]], finished: dict[str, Any] | None, site: Site
) -> Outcome:
    cards = []
    for task in tasks:
        if task["id"] != root_id:
            shown = kanban("show", task["id"])
            completions = sum(run["outcome"] == "completed" for run in shown["runs"])
            cards.append(Card(task["id"], task["assignee"], shown["parents"], task["title"], completions))
    questions = [task["block_reason"] for task in tasks if task["block_kind"] == "question"]
    folder = kanban.place / "folder"
    files = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    artifacts = finished["files"] if finished else []
    return Outcome(
        answer=(finished["result"] or "") if finished else None,
        question="\n".join(questions) or None,
        cards=cards,
        delivered={file["name"]: Path(file["path"]).read_bytes() for file in artifacts},
        folder={str(path.relative_to(folder)): path.read_bytes() for path in files},
        fetched=site.fetched,
    )
