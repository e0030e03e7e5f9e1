"""Adding a Hermes board to ours. Files are copied first; then its cards appear, and the board pauses, in one step."""

import os
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

from crewboard.access.secret_arguments import Masking
from crewboard.access.session import Session
from crewboard.board import imports, naming, pausing, tasks
from crewboard.board.connection import Tx
from crewboard.board.imports import ImportedTask
from crewboard.domain.errors import Conflict, CrewboardError
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import HUMAN, File, Task
from crewboard.domain.states import Status, WorkspaceKind
from crewboard.domain.text import cleaned, slug
from crewboard.hermes import boards, conversion
from crewboard.hermes.boards import HermesBoard, HermesTask
from crewboard.profiles import models, profile
from crewboard.services import file_storage, goal_loops, shared_files
from crewboard.services.hermes_import import profiles
from crewboard.services.hermes_import.report import ImportedBoard
from crewboard.workspaces import folders, local_store
from crewboard.workspaces.git import branches

_CHANGED_SINCE = "it has changed in Hermes since it was imported; the card here stays as it is"


def import_board(session: Session, source: HermesBoard, memories: profiles.Memories) -> ImportedBoard:
    """Add the tasks that no earlier import added, and the profiles' memories."""
    masking = Masking(session.current)
    found = boards.read(source, partial(cleaned, mask=masking))
    masking.tell()
    name = source.name
    created = session.catalog.create(slug(source.slug, "board"))
    notes: list[str] = []
    with session.on(source.slug) as board:
        with board.read() as tx:
            ids = {card.task["id"]: _id(tx, card) for card in found}
            new = [card for card in found if imports.born(tx, ids[card.task["id"]]) is None]
            notes += [f"{card.task['id']}: {_CHANGED_SINCE}" for card in found if _has_changed(tx, card, ids)]
        coming = [_convert(board, source, card, ids, notes) for card in new]
        with board.write() as tx:
            if created and name:
                naming.rename(tx, name)
            if coming:
                pausing.pause(tx, Reason(Code.HERMES_IMPORTED), board.actor_name(tx))
            _drop_taken_keys(tx, coming, notes)
            numbers = imports.admit(tx, coming, "Hermes")
            remembered = profiles.remember(board, memories, notes)
        for card, one in zip(new, coming, strict=True):
            try:
                if card.runs:
                    _copy_log_and_share(board, source, card, one.task, numbers[card.runs[-1]["id"]])
            except (CrewboardError, OSError) as error:
                notes.append(f"{one.task.id}: its log or scratch files were not copied or shared. {error}")
    assignees = {conversion.task(card, "").assignee or "" for card in found} - {"", *profile.names(session.home)}
    renamed = {old: now for old, now in ids.items() if old != now}
    added = _counts(coming, remembered)
    return ImportedBoard(board.board, added, len(found) - len(new), renamed, sorted(assignees), notes)


def _counts(coming: list[ImportedTask], memories: int) -> dict[str, int]:
    return {
        "card": len(coming),
        "comment": sum(len(one.comments) for one in coming),
        "run": sum(len(one.runs) for one in coming),
        "event": sum(len(one.events) for one in coming),
        "file": sum(len(one.files) for one in coming),
        "link": sum(len(one.parents) for one in coming),
        "note": memories,
    }


def _id(tx: Tx, card: HermesTask) -> str:
    """Return the task's id here. A task with the same id and time of creation is this one, from an earlier import."""
    for task_id in conversion.ids(card):
        if imports.born(tx, task_id) in (None, card.task["created_at"]):
            return task_id
    raise Conflict(f"No id is free for {card.task['id']}. Import into another KANBAN_HOME.")


def _has_changed(tx: Tx, card: HermesTask, ids: dict[str, str]) -> bool:
    came = imports.imported_at(tx, ids[card.task["id"]])
    return came is not None and any(event["created_at"] > came for event in card.events)


def _convert(
    board: Session, source: HermesBoard, card: HermesTask, ids: dict[str, str], notes: list[str]
) -> ImportedTask:
    task = conversion.task(card, ids[card.task["id"]])
    own: list[str] = []  # notes about this task
    parents = [link["parent_id"] for link in card.links]
    own += [f"its link to {parent} was dropped, as Hermes has no such card" for parent in parents if parent not in ids]
    try:
        own += _convert_workspace(board, source, card, task)
    except CrewboardError as error:
        task.workspace_kind = WorkspaceKind.SCRATCH
        own.append(f"its workspace was not carried over. {error}")
        conversion.hold(task, f"Its workspace was not carried over. {error} Unblocked, it works in a scratch folder.")
    own += _convert_model(board, task)
    if task.workspace_kind is not WorkspaceKind.SCRATCH or (task.workspace_path and not card.runs):
        task.host = board.home.host  # no other host has its files
    if not task.ending:
        own += _convert_goal_loop(board, card, task)
        lost = {
            "it was running, and is queued again": card.task["status"] == "running",
            "it was scheduled, and is blocked until you unblock it": card.task["status"] == "scheduled",
            "its chat subscription was dropped; `kanban notify-subscribe` makes one": card.subscriptions,
        }
        own += [note for note, applies in lost.items() if applies]
    kept = _copy_files(board, source, card, task, own)
    notes += [f"{task.id}: {note}" for note in own]
    return ImportedTask(
        task,
        None if task.status is Status.ARCHIVED else card.task.get("idempotency_key") or None,  # as Hermes frees it
        [ids[parent] for parent in parents if parent in ids],
        {run["id"]: conversion.run(run) for run in card.runs},
        conversion.comments(card, task.id),
        conversion.events(card, task.id),
        kept,
    )


def _convert_goal_loop(board: Session, card: HermesTask, task: Task) -> list[str]:
    """Give a task that has a goal loop its reviewer and turns, and return notes on what differs."""
    if not card.task.get("goal_mode"):
        return []
    turns = card.task.get("goal_max_turns") or goal_loops.USUAL_TURNS
    task.reviewer = None
    try:
        note = goal_loops.add(board, task, min(turns, goal_loops.MOST_TURNS))
    except CrewboardError as error:
        task.reviewer = HUMAN
        return [f"a person will judge it, in place of its goal loop. {error}"]
    notes = [note] if note else []
    if turns > goal_loops.MOST_TURNS:
        notes.append(f"its goal loop has {goal_loops.MOST_TURNS} turns, not {turns}")
    return notes


def _convert_model(board: Session, task: Task) -> list[str]:
    """Put the assignee's provider in the model's name, as Hermes leaves it out. Return a note if that fails."""
    given = task.model
    if not given:
        return []
    with suppress(CrewboardError):
        models.parse(given)
        return []
    with suppress(CrewboardError):
        assignee = profile.load(board.home, task.assignee or "")
        provider = models.parse(assignee.model or "", assignee.base_url).provider
        if assignee.base_url:  # its own server takes any name
            return []
        name = given if provider == "openrouter" else given.removeprefix(f"{provider}/")
        if provider == "openrouter" or "/" not in name:
            task.model = f"{provider}:{name}"
            return []
    task.model = None
    return [f'its model "{given}" has no match here, so it uses its profile\'s']


def _convert_workspace(board: Session, source: HermesBoard, card: HermesTask, task: Task) -> list[str]:
    """Give the task its workspace here, and return notes on what differs."""
    kind = card.task["workspace_kind"]
    path = card.task["workspace_path"]
    if kind == "scratch":
        old = source.folder / "workspaces" / Path(card.task["id"]).name
        if not old.is_dir():
            if os.path.isdir(path or ""):
                return [f"its scratch folder {path} is outside the home, and stays there"]
            return []
        new = folders.location(board.home, board.board, task)
        shutil.rmtree(new, ignore_errors=True)  # no card has this id, so it is from an import that was cut short
        task.workspace_path = str(new)
        return profiles.copy_folder(old, new, links=True)
    if not path or not os.path.isabs(path):
        raise Conflict(f"Hermes has no full path for this {kind}.")
    if kind == "worktree" and not os.path.isfile(f"{path}/.git"):
        if task.ending or task.started_at:
            raise Conflict(f"The worktree {path} is gone.")
        branch = card.task.get("branch_name")
        task.repository = branches.repository(board.home, os.path.realpath(path), branch)
        task.workspace_kind = WorkspaceKind.WORKTREE
        task.branch_name = branch
        if branch and task.tenant:
            branches.require_own_branch(board.home, board.board, task)
        return []
    if not task.ending and task.started_at and not os.path.isdir(path):
        raise Conflict(f"The folder {path} is gone.")
    task.workspace_kind, task.workspace_path = folders.parse(board.home, f"dir:{path}")
    return [f"its worktree is now the workspace dir:{path}"] if kind == "worktree" else []


def _copy_files(board: Session, source: HermesBoard, card: HermesTask, task: Task, notes: list[str]) -> list[File]:
    """Copy the attachments. Each is looked for in the Hermes home first, as moving a home leaves its row stale."""
    kept = []
    for row in card.attachments:
        moved = source.folder / "attachments" / card.task["id"] / Path(row["stored_path"]).name
        name = str(moved) if moved.exists() else row["stored_path"]
        try:
            path = local_store.locate(name, source.folder, None, board.settings.file_bytes)
        except CrewboardError as error:
            cause = error if os.path.exists(name) else f"There is no {name}"
            notes.append(f'its file "{row["filename"]}" was not copied. {cause}')
            continue
        key = f"{task.id}/{os.urandom(4).hex()}/{path.name}"
        file_storage.put(board, key, path)
        by = row["uploaded_by"] or "hermes"
        kind = "artifact" if by == "kanban_complete" else "attachment"
        kept.append(File(0, task.id, None, kind, path.name, key, path.stat().st_size, by, row["created_at"]))
    return kept


def _drop_taken_keys(tx: Tx, coming: list[ImportedTask], notes: list[str]) -> None:
    taken = set()
    for one in reversed(coming):
        if one.key and ((one.key, one.task.tenant) in taken or tasks.with_key(tx, one.key, one.task.tenant)):
            notes.append(f'{one.task.id}: its idempotency key "{one.key}" was dropped, as another card has it')
            one.key = None
        taken.add((one.key, one.task.tenant))


def _copy_log_and_share(board: Session, source: HermesBoard, card: HermesTask, task: Task, run_id: int) -> None:
    """Give the last run the scratch files, and the one log that Hermes keeps for all of a task's runs."""
    old = source.folder / "logs" / f"{Path(card.task['id']).name}.log"
    if old.is_file():
        new = board.home.log(board.board, task.id, run_id)
        new.parent.mkdir(parents=True, exist_ok=True)
        new.write_text(board.current.mask(old.read_text("utf-8", "replace")), "utf-8")
    shared_files.adopt(board, task, run_id)
