"""The board from Python."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from crewboard.access.actor import Actor, Surface
from crewboard.access.session import Session
from crewboard.domain.errors import CrewboardError
from crewboard.domain.records import Comment, Event, File, Run, Task
from crewboard.domain.states import Outcome, Status
from crewboard.runs.sessions import BoardSession
from crewboard.settings.home import Home
from crewboard.verbs import attachments as attachment_verbs
from crewboard.verbs import (
    backups,
    boards,
    branding,
    columns,
    comments,
    config,
    create_and_edit,
    goals,
    hermes_import,
    history,
    hosts,
    links,
    listing,
    memory,
    profiles,
    reminders,
    responses,
    reviews,
    rework,
    schedules,
    show,
    subscriptions,
    task_status,
    verdicts,
    workflows,
)
from crewboard.verbs import events as event_verbs
from crewboard.verbs import gc as gc_verbs
from crewboard.verbs import runs as run_verbs
from crewboard.verbs.audit import audit
from crewboard.verbs.diagnostics import diagnostics
from crewboard.verbs.purge import purge
from crewboard.verbs.undo import undo

__all__ = ["Board", "Comment", "CrewboardError", "Event", "File", "Outcome", "Run", "Status", "Task"]

P = ParamSpec("P")
T = TypeVar("T")


def _collected(verb: Callable[Concatenate[Session, P], Iterator[T]]) -> Callable[Concatenate[Session, P], list[T]]:
    @wraps(verb)
    def collect(session: Session, /, *arguments: P.args, **options: P.kwargs) -> list[T]:
        return [*verb(session, *arguments, **options)]

    return collect


class Board(BoardSession):
    """The verbs of the `kanban` command, as methods. A refusal raises `CrewboardError`.

    >>> with Board("default") as board:
    ...     card = board.create("Summarise the report", assignee="writer")
    ...     print(board.wait(card.id)[0].result)
    """

    def __init__(
        self,
        board: str | None = None,
        *,
        home: Home | str | os.PathLike[str] | None = None,
        name: str | None = None,
        run_id: int | None = None,
        private: Mapping[str, str] | None = None,
        timeout: float = 30,
    ) -> None:
        actor = Actor.run(run_id, Surface.PYTHON) if run_id else Actor.person(Surface.PYTHON, name)
        super().__init__(board, actor=actor, home=home, private=private, timeout=timeout)

    create = create_and_edit.create
    edit = create_and_edit.edit
    assign = create_and_edit.assign
    comment = comments.comment
    link = links.link
    unlink = links.unlink

    specify = goals.specify
    specified = goals.specified
    decompose = goals.decompose
    workflow = workflows.workflow
    swarm = workflows.swarm

    claim = run_verbs.claim
    heartbeat = run_verbs.heartbeat
    complete = verdicts.complete
    block = verdicts.block

    approve = reviews.approve
    request_changes = reviews.request_changes

    unblock = task_status.unblock
    respond = responses.respond
    answer = responses.answer
    promote = task_status.promote
    shelve = task_status.shelve
    reclaim = task_status.reclaim
    retry = rework.retry
    skip = rework.skip
    cancel = task_status.cancel
    archive = task_status.archive
    move = columns.move
    pause = boards.pause
    resume = boards.resume

    list = _collected(listing.list_cards)
    show = show.show
    runs = run_verbs.list_runs
    history = history.history
    context = run_verbs.context
    why = listing.why
    diagnostics = diagnostics
    stats = boards.stats
    graph = links.graph

    watch = event_verbs.watch
    events = event_verbs.list_events
    tail = event_verbs.tail
    wait = event_verbs.wait
    log = run_verbs.log

    attach = attachment_verbs.attach
    attach_rm = attachment_verbs.attach_rm
    attachments = attachment_verbs.attachments
    gc = gc_verbs.gc
    undo = undo
    purge = purge
    audit = audit

    notify_subscribe = subscriptions.notify_subscribe
    notify_unsubscribe = subscriptions.notify_unsubscribe
    notify_list = subscriptions.notify_list

    hosts_list = hosts.list_hosts
    hosts_rm = hosts.remove_host

    init = boards.init
    boards_list = boards.list_boards
    boards_show = boards.show_board
    boards_create = boards.create_board
    boards_switch = boards.switch_board
    boards_rename = boards.rename_board
    boards_rm = boards.remove_board
    import_hermes = hermes_import.import_hermes
    boards_export = backups.export_board
    boards_import = backups.import_board
    backup = backups.backup
    restore = backups.restore

    profiles_list = profiles.list_profiles
    profiles_show = profiles.show_profile
    profiles_create = profiles.create_profile
    profiles_edit = profiles.edit_profile
    profiles_import_mcp = profiles.import_mcp
    profiles_rm = profiles.remove_profile

    branding_list = branding.list_brandings
    branding_set = branding.set_branding
    branding_rm = branding.remove_branding
    memory_list = memory.list_notes
    memory_add = memory.add_note
    memory_edit = memory.edit_note
    memory_rm = memory.remove_note

    cron_add = schedules.add_schedule
    cron_list = schedules.list_schedules
    cron_rm = schedules.remove_schedule
    cron_pause = schedules.pause_schedule
    cron_resume = schedules.resume_schedule
    cron_run = schedules.run_schedule
    remind = reminders.remind

    config_get = config.get_setting
    config_set = config.set_setting
    config_list = config.list_settings
