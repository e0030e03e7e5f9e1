# Generated from the verbs by `make docs`.

from collections.abc import Callable, Iterator
from typing import Concatenate, ParamSpec, TypeVar

import crewboard.verbs.attachments
import crewboard.verbs.audit
import crewboard.verbs.backups
import crewboard.verbs.boards
import crewboard.verbs.branding
import crewboard.verbs.chat_accounts
import crewboard.verbs.columns
import crewboard.verbs.comments
import crewboard.verbs.config
import crewboard.verbs.create_and_edit
import crewboard.verbs.diagnostics
import crewboard.verbs.events
import crewboard.verbs.gc
import crewboard.verbs.goals
import crewboard.verbs.hermes_import
import crewboard.verbs.history
import crewboard.verbs.hosts
import crewboard.verbs.invitations
import crewboard.verbs.links
import crewboard.verbs.listing
import crewboard.verbs.memory
import crewboard.verbs.profiles
import crewboard.verbs.projects
import crewboard.verbs.purge
import crewboard.verbs.reminders
import crewboard.verbs.responses
import crewboard.verbs.reviews
import crewboard.verbs.rework
import crewboard.verbs.runs
import crewboard.verbs.schedule_edits
import crewboard.verbs.schedules
import crewboard.verbs.sessions
import crewboard.verbs.show
import crewboard.verbs.subscriptions
import crewboard.verbs.task_status
import crewboard.verbs.tokens
import crewboard.verbs.undo
import crewboard.verbs.users
import crewboard.verbs.verdicts
import crewboard.verbs.workflows
from crewboard.access.session import Session
from crewboard.runs.sessions import BoardSession

P = ParamSpec("P")
T = TypeVar("T")

def collected(verb: Callable[Concatenate[Session, P], Iterator[T]]) -> Callable[Concatenate[Session, P], list[T]]: ...

class VerbMethods(BoardSession):
    answer = crewboard.verbs.responses.answer
    approve = crewboard.verbs.reviews.approve
    archive = crewboard.verbs.task_status.archive
    assign = crewboard.verbs.create_and_edit.assign
    attach = crewboard.verbs.attachments.attach
    attach_rm = crewboard.verbs.attachments.attach_rm
    attachments = crewboard.verbs.attachments.attachments
    audit = crewboard.verbs.audit.audit
    backup = crewboard.verbs.backups.backup
    block = crewboard.verbs.verdicts.block
    boards_create = crewboard.verbs.boards.create_board
    boards_export = crewboard.verbs.backups.export_board
    boards_import = crewboard.verbs.backups.import_board
    boards_list = crewboard.verbs.boards.list_boards
    boards_removed = crewboard.verbs.boards.list_removed_boards
    boards_rename = crewboard.verbs.boards.rename_board
    boards_restore = crewboard.verbs.boards.restore_board
    boards_rm = crewboard.verbs.boards.remove_board
    boards_show = crewboard.verbs.boards.show_board
    boards_switch = crewboard.verbs.boards.switch_board
    branding_list = crewboard.verbs.branding.list_brandings
    branding_rm = crewboard.verbs.branding.remove_branding
    branding_set = crewboard.verbs.branding.set_branding
    bulk = crewboard.verbs.columns.bulk
    cancel = crewboard.verbs.task_status.cancel
    claim = crewboard.verbs.runs.claim
    comment = crewboard.verbs.comments.comment
    complete = crewboard.verbs.verdicts.complete
    config_get = crewboard.verbs.config.get_setting
    config_list = crewboard.verbs.config.list_settings
    config_set = crewboard.verbs.config.set_setting
    context = crewboard.verbs.runs.context
    create = crewboard.verbs.create_and_edit.create
    cron_add = crewboard.verbs.schedules.add_schedule
    cron_edit = crewboard.verbs.schedule_edits.edit_schedule
    cron_list = crewboard.verbs.schedules.list_schedules
    cron_pause = crewboard.verbs.schedules.pause_schedule
    cron_resume = crewboard.verbs.schedules.resume_schedule
    cron_rm = crewboard.verbs.schedules.remove_schedule
    cron_run = crewboard.verbs.schedules.run_schedule
    decompose = crewboard.verbs.goals.decompose
    diagnostics = crewboard.verbs.diagnostics.diagnostics
    edit = crewboard.verbs.create_and_edit.edit
    events = crewboard.verbs.events.list_events
    gc = crewboard.verbs.gc.gc
    goal = crewboard.verbs.goals.put_goal
    graph = crewboard.verbs.links.graph
    heartbeat = crewboard.verbs.runs.heartbeat
    history = crewboard.verbs.history.history
    hosts_list = crewboard.verbs.hosts.list_hosts
    hosts_rm = crewboard.verbs.hosts.remove_host
    import_hermes = crewboard.verbs.hermes_import.import_hermes
    init = crewboard.verbs.boards.init
    link = crewboard.verbs.links.link
    list = collected(crewboard.verbs.listing.list_cards)
    log = crewboard.verbs.runs.log
    memory_add = crewboard.verbs.memory.add_note
    memory_edit = crewboard.verbs.memory.edit_note
    memory_list = crewboard.verbs.memory.list_notes
    memory_rm = crewboard.verbs.memory.remove_note
    move = crewboard.verbs.columns.move
    notify_list = crewboard.verbs.subscriptions.notify_list
    notify_subscribe = crewboard.verbs.subscriptions.notify_subscribe
    notify_unsubscribe = crewboard.verbs.subscriptions.notify_unsubscribe
    pause = crewboard.verbs.boards.pause
    profiles_create = crewboard.verbs.profiles.create_profile
    profiles_edit = crewboard.verbs.profiles.edit_profile
    profiles_import_mcp = crewboard.verbs.profiles.import_mcp
    profiles_list = crewboard.verbs.profiles.list_profiles
    profiles_rm = crewboard.verbs.profiles.remove_profile
    profiles_show = crewboard.verbs.profiles.show_profile
    projects_add = crewboard.verbs.projects.add_project
    projects_edit = crewboard.verbs.projects.edit_project
    projects_list = crewboard.verbs.projects.list_projects
    projects_rm = crewboard.verbs.projects.remove_project
    projects_show = crewboard.verbs.projects.show_project
    projects_try = crewboard.verbs.projects.try_project
    promote = crewboard.verbs.task_status.promote
    purge = crewboard.verbs.purge.purge
    reclaim = crewboard.verbs.task_status.reclaim
    remind = crewboard.verbs.reminders.remind
    reply = crewboard.verbs.goals.reply
    request_changes = crewboard.verbs.reviews.request_changes
    respond = crewboard.verbs.responses.respond
    restore = crewboard.verbs.backups.restore
    resume = crewboard.verbs.boards.resume
    retry = crewboard.verbs.rework.retry
    runs = crewboard.verbs.runs.list_runs
    sessions_list = crewboard.verbs.sessions.list_sessions
    sessions_rm = crewboard.verbs.sessions.remove_session
    shelve = crewboard.verbs.task_status.shelve
    show = crewboard.verbs.show.show
    skip = crewboard.verbs.rework.skip
    specified = crewboard.verbs.goals.specified
    specify = crewboard.verbs.goals.specify
    stats = crewboard.verbs.boards.stats
    swarm = crewboard.verbs.workflows.swarm
    tail = crewboard.verbs.events.tail
    tokens_create = crewboard.verbs.tokens.create_token
    tokens_list = crewboard.verbs.tokens.list_tokens
    tokens_rm = crewboard.verbs.tokens.remove_token
    unblock = crewboard.verbs.task_status.unblock
    undo = crewboard.verbs.undo.undo
    unlink = crewboard.verbs.links.unlink
    users_accounts = crewboard.verbs.chat_accounts.list_accounts
    users_add = crewboard.verbs.users.add_user
    users_edit = crewboard.verbs.users.edit_user
    users_invite = crewboard.verbs.invitations.invite
    users_link = crewboard.verbs.chat_accounts.link_account
    users_list = crewboard.verbs.users.list_users
    users_rm = crewboard.verbs.users.remove_user
    users_unlink = crewboard.verbs.chat_accounts.unlink_account
    wait = crewboard.verbs.events.wait
    watch = crewboard.verbs.events.watch
    why = crewboard.verbs.listing.why
    workflow = crewboard.verbs.workflows.workflow
