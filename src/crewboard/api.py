"""The board from Python."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from crewboard.domain.errors import CrewboardError
from crewboard.domain.records import Comment, Event, File, Run, Task
from crewboard.domain.states import Outcome, Status
from crewboard.ops import (
    backups,
    boards,
    cards,
    cleanup,
    columns,
    configuration,
    cron,
    files,
    following,
    graphs,
    hermes_import,
    hosts,
    memory,
    planning,
    reading,
    reviewing,
    roles,
    steering,
    subscribing,
    verdicts,
    workflows,
)
from crewboard.ops.session import Session
from crewboard.runs.stopping import StoppingSession
from crewboard.verbs import history, responding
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


class Board(StoppingSession):
    """The verbs of the `kanban` command, as methods. A refusal raises `CrewboardError`.

    >>> with Board("default") as board:
    ...     card = board.create("Summarise the report", assignee="writer")
    ...     print(board.wait(card.id)[0].result)
    """

    create = cards.create
    edit = cards.edit
    assign = cards.assign
    comment = cards.comment
    link = cards.link
    unlink = cards.unlink

    specify = planning.specify
    specified = planning.specified
    decompose = planning.decompose
    workflow = workflows.workflow
    swarm = workflows.swarm

    claim = verdicts.claim
    heartbeat = verdicts.heartbeat
    complete = verdicts.complete
    block = verdicts.block

    approve = reviewing.approve
    request_changes = reviewing.request_changes

    unblock = steering.unblock
    respond = responding.respond
    answer = responding.answer
    promote = steering.promote
    shelve = steering.shelve
    reclaim = steering.reclaim
    retry = steering.retry
    cancel = steering.cancel
    archive = steering.archive
    move = columns.move
    pause = steering.pause
    resume = steering.resume

    list = _collected(reading.list_cards)
    show = reading.show
    runs = reading.list_runs
    history = history.history
    context = reading.context
    why = reading.why
    stats = reading.stats
    graph = graphs.graph

    watch = following.watch
    events = following.list_events
    tail = following.tail
    wait = following.wait
    log = following.log

    attach = files.attach
    attachments = files.attachments
    gc = cleanup.gc
    undo = undo
    purge = purge

    notify_subscribe = subscribing.notify_subscribe
    notify_unsubscribe = subscribing.notify_unsubscribe
    notify_list = subscribing.notify_list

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

    profiles_list = roles.list_profiles
    profiles_show = roles.show_profile
    profiles_create = roles.create_profile
    profiles_edit = roles.edit_profile
    profiles_rm = roles.remove_profile

    memory_list = memory.list_notes
    memory_add = memory.add_note
    memory_edit = memory.edit_note
    memory_rm = memory.remove_note

    cron_add = cron.add_schedule
    cron_list = cron.list_schedules
    cron_rm = cron.remove_schedule
    cron_pause = cron.pause_schedule
    cron_resume = cron.resume_schedule
    cron_run = cron.run_schedule

    config_get = configuration.get_setting
    config_set = configuration.set_setting
    config_list = configuration.list_settings
