"""`kanban doctor`. Each check stands alone, so that one broken thing hides no other."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from importlib import import_module

from crewboard.access.session import DATABASE_URL, Session
from crewboard.board import backups, hosts, links, notices, outages, pausing, runs, tasks
from crewboard.board.connection import Boards, Tx, in_sqlite
from crewboard.board.gate import Capacity, disk_wait, host_wait
from crewboard.board.purging import deletion
from crewboard.cli.doctor.findings import Checkup, Finding
from crewboard.domain.chat import SWITCHES
from crewboard.domain.errors import Conflict, CrewboardError, Invalid
from crewboard.domain.records import Task
from crewboard.domain.states import BlockKind, Status
from crewboard.domain.text import count
from crewboard.processes import sandbox
from crewboard.processes.locks import CHAT, GATEWAY, HomeLock
from crewboard.profiles import models, profile, skills
from crewboard.profiles.models import ModelChoice
from crewboard.profiles.profile import Profile
from crewboard.services import capacity, health
from crewboard.settings import config, declared, disk_space, secrets
from crewboard.settings.config import MB, SEARCH_ENGINES, SEARCH_KEYS, Settings
from crewboard.settings.home import DEFAULT_BOARD, Home
from crewboard.workers.orders import common_environment
from crewboard.workspaces.undo_store import UndoStore

Findings = Iterator[Finding]
_SLOW_NOTICE = 60
_NAMED = 5


def examine(session: Session, *, probe: bool) -> Checkup:
    home = session.home
    found = _tried("home", "Make the folder writable, free some space, or set KANBAN_HOME to another.", _home(home))
    stored: dict[str, str] = {}
    variables: dict[str, str] | None = None
    try:
        stored = secrets.stored(home)
        variables = {**os.environ, **stored}
        config.load(home, variables)
    except (CrewboardError, OSError) as error:
        fix = "Mend it, and run `kanban doctor` again: the checks that need the settings were left out."
        found.append(Finding("problem", "settings", str(error), fix))
        if variables is not None:
            found += _tried("database", "", _databases(home, variables, []))
        mask = declared.masker(home, config.Settings(), stored)
    else:
        found += [Finding("ok", "settings", "config.toml and .env are readable."), *_with_settings(session, probe)]
        mask = session.current.mask
    for one in found:
        one.message = mask(one.message)
    return Checkup(all(one.level != "problem" for one in found), found)


def _with_settings(session: Session, probe: bool) -> Findings:
    sound: list[str] = []
    yield from _tried("disk", "", _disk(session))
    yield from _tried("database", "", _databases(session.home, session.current.variables, sound))
    yield from _tried("database", "", _hidden_boards(session))
    yield from _tried("host", "", _host(session.home))
    yield from _tried("gateway", "", _gateway(session, sound))
    yield from _tried("profiles", "", _profiles(session, probe))
    yield from _tried("chat", "", _chats(session))
    yield from _tried("file store", "", _file_store(session))
    for board in sound:
        with session.on(board) as one:
            about = f"board {board}"
            checks = (_pauses, _notices, _cards, _purges)
            troubles = [f for check in checks for f in _tried(about, "", check(one, about))]
        yield from troubles or [Finding("ok", about, "No pause, undelivered notice or stuck card.")]
        yield from _tried(about, "", _snapshots(session.home, board, about))


def _purges(session: Session, about: str) -> Findings:
    with session.read() as tx:
        is_unfinished = bool(deletion.pending(tx))
    if is_unfinished:
        fix = f"kanban gc --board {session.board} --older-than {session.settings.gc_days:g}d"
        yield Finding("problem", about, "A purge has not finished, so its text may still be on the disk.", fix)


def _snapshots(home: Home, board: str, about: str) -> Findings:
    store = UndoStore(home, board)
    if size := store.size():
        yield Finding("ok", about, f"Snapshots for `kanban undo` take {size / MB:,.1f} MB in {store.root}.")


def _tried(subject: str, fix: str, check: Findings) -> list[Finding]:
    """With no `fix`, the error's own text names the next step."""
    found: list[Finding] = []
    try:
        found.extend(check)
    except (CrewboardError, OSError) as error:
        found.append(Finding("problem", subject, str(error), fix or None))
    return found


def _home(home: Home) -> Findings:
    home.make()
    with tempfile.TemporaryFile(dir=home.path, buffering=0) as trial:
        trial.write(b".")
    yield Finding("ok", "home", f"{home.path} is writable, with {disk_space.disk_of(home.path).free // MB:,} MB free.")


def _disk(session: Session) -> Findings:
    settings, _ = capacity.as_dispatcher(session)
    shortage = disk_space.shortage(session.home.path, settings)
    if shortage:
        yield Finding("problem", "disk", f"No run starts: {shortage}.", "Cards start by themselves once there is room.")


def _databases(home: Home, variables: Mapping[str, str], sound: list[str]) -> Findings:
    """Adds the boards that pass to `sound`."""
    boards = Boards(home, variables.get(DATABASE_URL), timeout=5)

    def check(board: str) -> Findings:
        with closing(boards.open(board)) as connection:
            verdict = connection.check()
        sound.append(board)
        yield Finding("ok", f"database {board}", verdict)

    for board in boards.names():
        yield from _tried(f"database {board}", "", check(board))


def _hidden_boards(session: Session) -> Findings:
    for board in in_sqlite(session.home) if session.in_fleet else ():
        with (
            suppress(CrewboardError),
            closing(Boards(session.home, None, timeout=5).open(board)) as connection,
            connection.transaction(session.settings, write=False) as tx,
        ):
            if board == DEFAULT_BOARD and backups.is_unused(tx, postgres=False):
                continue
        message = f'The SQLite board "{board}" of this home is hidden while {DATABASE_URL} is set.'
        fix = "To move it in: unset that, run `kanban backup FILE`, set it again, and `kanban restore FILE --replace`."
        yield Finding("note", f"database {board}", message, fix)


def _host(home: Home) -> Findings:
    yield Finding("ok", "host", f"Its name is {home.host}.")


def _works_elsewhere(session: Session, notice: Mapping[str, object]) -> bool:
    """A gateway stays with the database that it was started on."""
    if notice.get("in_fleet", session.in_fleet) != session.in_fleet:
        return True
    if not session.in_fleet:
        return False
    with session.on(DEFAULT_BOARD) as first, first.read() as tx:
        return all(host.name != session.home.host or host.state == "down" for host in hosts.known(tx))


def _gateway(session: Session, boards: list[str]) -> Findings:
    notice = HomeLock(session.home, GATEWAY).holder()
    if notice is not None:
        from crewboard.processes import process_trees

        pid = notice.get("pid")
        if pid and process_trees.is_stopped(pid):
            yield Finding("problem", "gateway", f"It is suspended (pid {pid}).", f"kill -CONT {pid}")
        elif notice.get("ready") and _works_elsewhere(session, notice):
            message = f"It is not working the database that {DATABASE_URL} selects now."
            yield Finding("problem", "gateway", message, "kanban gateway restart")
        elif notice.get("ready"):
            yield Finding("ok", "gateway", f"It is ready (pid {pid}).")
        else:
            yield Finding("note", "gateway", "It is starting or stopping.", f"See {session.home.gateway_log}.")
        return
    for board in boards:
        with session.on(board) as one:
            if health.unattended(one):
                message = f'It is not running, and cards are ready on "{board}".'
                yield Finding("problem", "gateway", message, "kanban gateway start")
                return
    yield Finding(
        "note", "gateway", "It is not running, so no schedule fires and no chat is heard.", "kanban gateway start"
    )


def _profiles(session: Session, probe: bool) -> Findings:
    """A gateway that is up may have other keys than this shell, and its own are the ones that count."""
    settings, variables = capacity.as_dispatcher(session)
    remarks: dict[ModelChoice, str] = {}
    confined: list[str] = []

    def reach(choice: ModelChoice) -> str:
        if choice.key_env and not variables.get(choice.key_env):
            raise Invalid(f"{choice} needs a key. Run `kanban setup`, or `kanban config set {choice.key_env} KEY`.")
        key = session.current.variables.get(choice.key_env or "")
        if not probe or (choice.key_env and not key):
            return f"{choice}{f', with {choice.key_env}' if choice.key_env else ''} (no request was sent)"
        if choice not in remarks:
            from crewboard.agent.models.tool_support import check

            remarks[choice] = check(choice, key)
        if remarks[choice]:
            return f"{choice} answered a request. {remarks[choice]}"
        return f"{choice} answered a request"

    def one(name: str) -> Findings:
        role, about = profile.load(session.home, name), f"profile {name}"
        if not role.is_agent:
            yield Finding("ok", about, "It runs a program, which was not tried.")
            return
        role.soul()
        if "terminal" in role.toolsets and not role.terminal_unconfined:
            confined.append(name)
        for skill in skills.of(role.path):
            if skill.error:
                yield Finding("problem", about, skill.error, "Mend that file, or remove the skill's folder.")
        yield from _servers(role, variables)
        wanted = [None, *filter(None, [role.fallback_model])]
        yield Finding("ok", about, "; ".join(reach(models.choose(model, role, settings)) for model in wanted))

    if not (names := profile.names(session.home)):
        yield Finding("note", "profiles", "There are none.", "kanban profiles create NAME")
    for name in names:
        yield from _tried(f"profile {name}", "", one(name))
    yield _sandbox(confined)
    yield from _search(settings, variables)


def _servers(role: Profile, variables: Mapping[str, str]) -> Findings:
    for server in role.servers:
        about, named = f"profile {role.name}", f'The MCP server "{server.name}"'
        program = role.path / server.command if "/" in server.command else server.command  # it starts in that folder
        path = server.env.get("PATH") or common_environment(os.environ)["PATH"]
        if server.command and "${" not in path and not shutil.which(program, path=path):
            fix = f"Install it, or mend [mcp.{server.name}] in {role.path / profile.SETTINGS_FILE}."
            yield Finding("problem", about, f'{named} needs the program "{server.command}", which was not found.', fix)
        for name in dict.fromkeys(server.variables):
            if name not in variables and not name.startswith(("KANBAN_", "HERMES_")):  # a run is given those
                fix = f"kanban config set {name} VALUE"
                yield Finding("problem", about, f"{named} needs {name}, which is not set.", fix)


def _search(settings: Settings, variables: Mapping[str, str]) -> Findings:
    if (engine := settings.search_engine.lower()) not in SEARCH_ENGINES:
        fix = f"Set search_engine to one of: {', '.join(SEARCH_ENGINES)}."
        yield Finding("problem", "search", f'There is no search engine "{engine}".', fix)
    elif engine in SEARCH_KEYS and not variables.get(SEARCH_KEYS[engine]):
        yield Finding("problem", "search", f"{engine} needs a key.", f"kanban config set {SEARCH_KEYS[engine]} KEY")
    elif engine == "searxng" and not settings.search_url:
        yield Finding("problem", "search", "searxng needs its address.", "kanban config set search_url URL")


def _sandbox(needed_by: list[str]) -> Finding:
    if not (cause := sandbox.trouble()):
        return Finding("ok", "sandbox", "It is available.")
    message = f"{cause}, so no check or terminal command runs for {', '.join(needed_by) or 'an agent'}."
    fix = "Mend that, or accept the risk with the profile setting terminal_unconfined."
    return Finding("problem" if needed_by else "note", "sandbox", message, fix)


def _chats(session: Session) -> Findings:
    variables = session.current.variables
    live = (HomeLock(session.home, CHAT).holder() or {}).get("platforms", {})

    def one(name: str) -> Findings:
        about, users, now = f"chat {name}", f"{name.upper()}_ALLOWED_USERS", live.get(name)
        if not now:
            ours = {key: value.strip() for key, value in variables.items()}
            import_module(f"crewboard.chat.platforms.{name}").connect(ours)
        if now and not now.startswith(("connect", "standing by")):
            yield Finding("problem", about, now, f"Check the {name.upper()}_ variables in .env, and the network.")
        elif name != "webhook" and variables.get(SWITCHES[name]) and not variables.get(users):
            fix = f"Write to the bot to learn your id, then: kanban config set {users} ID"
            yield Finding("problem", about, "Nobody is allowed to use the bot.", fix)
        else:
            yield Finding("ok", about, now or "It is set up (no request was sent).")

    for name, switch in SWITCHES.items():
        if variables.get(switch) or name in live:
            yield from _tried(f"chat {name}", "", one(name))
        elif name != "webhook" and any(
            key in variables for key in (f"{name.upper()}_ALLOWED_USERS", f"{name.upper()}_APP_ID")
        ):
            yield Finding(
                "note", f"chat {name}", f"It is off, as {switch} is not set.", f"kanban config set {switch} -"
            )


def _file_store(session: Session) -> Findings:
    from crewboard.services import file_storage

    if file_storage.agreed_store(session):
        file_storage.identity(session, make=False)
        yield Finding("ok", "file store", f"{session.settings.files_url} can be read.")
    elif session.in_fleet:
        yield Finding("note", "file store", "There is none, so no second host can join.", "Set KANBAN_FILES_URL.")


def _pauses(session: Session, about: str) -> Findings:
    with session.read() as tx:
        paused, down = pausing.paused(tx), [one for one in outages.current(tx).values() if one.until > tx.now]
    if paused:
        yield Finding("problem", about, f"It is paused ({paused}).", f"kanban resume --board {session.board}")
    for outage in down:
        fix = "Give it a new key: kanban setup" if outage.rejected else "Wait, or give the profile a fallback_model."
        yield Finding("problem", about, f"{outage.task_id}: {outage}", fix)


def _notices(session: Session, about: str) -> Findings:
    with session.read() as tx:
        late = [one for one in notices.undelivered(tx) if one.error or tx.now - one.created_at > _SLOW_NOTICE]
    for to, failed in dict.fromkeys((one.to, one.failed) for one in late):
        theirs = [one for one in late if (one.to, one.failed) == (to, failed)]
        cause = next((f": {one.error}" for one in theirs if one.error), ".")
        message = f"{count(len(theirs), 'notice')} to {to} {'given up' if failed else 'waiting'}{cause}"
        if failed:  # nothing can deliver these, so they must not fail every later check-up
            yield Finding("note", about, message, "Let the bot back into that chat, or `kanban notify-unsubscribe`.")
        else:
            yield Finding("problem", about, message, f"Run a gateway with {to.platform} set up, and they are sent.")


def _cards(session: Session, about: str) -> Findings:
    """Cards that will not move until a person acts, grouped by cause."""
    present, groups = capacity.survey(session), dict[tuple[bool, str], list[str]]()
    with session.read() as tx:
        for run in runs.live(tx):
            if tx.now > run.lease_ends_at + run.lease_seconds:
                groups.setdefault((True, "running, but its worker shows no life"), []).append(run.task_id)
        for status in (Status.READY, Status.TODO, Status.BLOCKED, Status.REVIEW):
            for task in tasks.several(tx, tasks.matching(tx, tasks.Filter(status=status), "created", None, 0)):
                if cause := _unable(session.board, task, present) or _left(tx, task):
                    groups.setdefault(cause, []).append(task.id)
    for (stuck, cause_text), ids in groups.items():
        named = ", ".join(ids[:_NAMED]) + (f" and {len(ids) - _NAMED:,} more" if len(ids) > _NAMED else "")
        fix = f"`kanban why {ids[0]} --board {session.board}` gives the next step."
        yield Finding("problem" if stuck else "note", about, f"{named}: {cause_text}", fix)


def _unable(board: str, task: Task, present: Capacity) -> tuple[bool, str] | None:
    if task.status is not Status.READY:
        return None
    if not task.assignee:
        return False, "ready, and nobody is assigned"
    try:
        present.cap(board, task.assignee)
        if wait := host_wait(task, present) or disk_wait(task, present):
            return True, wait.reason
        present.for_card(task).check_model(board, task.assignee, task.model)
    except Conflict:  # another host's trouble, or its slots are taken
        return None
    except CrewboardError as error:
        return True, str(error)
    return None


def _left(tx: Tx, task: Task) -> tuple[bool, str] | None:
    if task.status is Status.BLOCKED and task.block_kind not in (BlockKind.QUESTION, BlockKind.HOLD):
        return True, f"blocked by the board ({task.block_kind})"
    if task.status is Status.BLOCKED or (task.status is Status.REVIEW and not task.review_id):
        return False, "waiting for a person"
    if task.status is Status.TODO and not links.satisfied(tx, task):
        endings = [ending for _, _, ending in links.unmet_parents(tx, task.id)]
        if links.count_parents(tx, task.id) - sum(map(bool, endings)) < (task.quorum or 0) or (
            any(endings) and not task.quorum
        ):
            return True, "waiting for a parent that was cancelled"
    return None
