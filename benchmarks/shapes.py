"""A board of awkward shapes, and a call of each verb on it."""

import json
import tempfile
from itertools import count
from pathlib import Path
from types import SimpleNamespace

from crewboard import Status, Task
from crewboard.board import comments, tasks, transitions
from crewboard.domain.states import BlockKind
from crewboard.services import undo_snapshots
from tests.support.git import repository

_FLOW = "defaults: {assignee: idle}\nsteps:\n  plan:\n  build:\n    needs: plan\n"
_CHAT = {"platform": "telegram", "chat_id": "9"}
_NUMBERS = count()


def build(board, folder, cards, reach, tenants):
    """A chain, a fan, a tree and a thread, each of `reach`, among `cards` in all. No worker can take any of them."""
    with board.write() as tx:

        def add(title, parents=(), **fields):
            task = Task(tasks.new_id(tx), title, "A body of ordinary length. " * 8, status=Status.TODO, **fields)
            transitions.add(tx, task, parents)
            return task

        chain = [add("Step 0")]
        for number in range(1, reach):
            chain.append(add(f"Step {number}", chain[-1:]))
        hub = add("Hub")
        owner = add("Owner")
        thread = add("Thread")
        join = add("Join", [add(f"Spoke {number}", [hub]) for number in range(reach)])
        for number in range(reach):
            add(f"Part {number}", part_of=owner.id, root_id=owner.id, depth=1)
            comments.add(tx, thread.id, "ada", f"Remark {number}. " + "It is of ordinary length. " * 4, None)
        for number in range(cards - 3 * reach - 4):
            title = f"Card {number}" if number % 10 else f"Étude 调研 {number}"
            task = add(title, tenant=f"tenant-{number % tenants}", assignee=f"absent-{number % 20}")
            if number % 3 == 0:
                transitions.complete(tx, task, "Done.", None)
            elif number % 7 == 0:
                transitions.block(tx, task, BlockKind.QUESTION, "Which region?")
    board.profiles_create("idle", command="true", max_workers=1)
    board.profiles_create("orchestrator", model="ollama:small")
    board.claim(board.create("Takes the one slot", assignee="idle").id, ttl="1h")
    named = {"head": chain[0], "end": chain[-1], "hub": hub, "join": join, "owner": owner, "thread": thread}
    return SimpleNamespace(board=board, folder=folder, **{name: task.id for name, task in named.items()})


def _name():
    return f"n{next(_NUMBERS)}"


def _card(on, *verbs, **options):
    """A new card, after these verbs."""
    card = on.board.create("A card", **{"assignee": "idle", **options}).id
    for verb in verbs:
        getattr(on.board, verb)(card)
    return card


def _stopped(on, kind):
    card = _card(on)
    with on.board.write() as tx:
        transitions.block(tx, tasks.get(tx, card), kind, "Which?")
    return card


def _schedule(on):
    name = _name()
    on.board.cron_add("0 9 * * *", "A report", name=name, assignee="idle")
    return name


def _paused_schedule(on):
    name = _schedule(on)
    on.board.cron_pause(name)
    return name


def _note(on):
    return on.board.memory_add(_name(), profile="idle", tenant=_name()).id


def _with_attachment(on):
    card = _card(on)
    on.board.attach(card, __file__)
    return card


def _with_changed_folder(on):
    """A finished card whose run added a file to its dir: folder."""
    folder = _new_folder(on)
    task = on.board.claim(_card(on, workspace=f"dir:{folder}"))
    [run] = on.board.runs(task.id)
    undo_snapshots.begin(on.board, task, run)
    (folder / "notes.txt").write_text("A note.")
    on.board.complete(task.id)
    return task.id


def _mcp_file(on):
    file = _new_folder(on) / "mcp.json"
    file.write_text(json.dumps({"mcpServers": {"notes": {"command": "true"}}}))
    return str(file)


def _new_folder(on):
    return Path(tempfile.mkdtemp(dir=on.folder))


def _made(create, **options):
    name = _name()
    create(name, **options)
    return name


def _repository(on):
    return str(repository(_new_folder(on)))


def _project(on):
    return on.board.projects_add(_repository(on), name=_name(), check="true").name


def _on_branch(on):
    return _card(on, "complete", workspace=f"worktree:{_repository(on)}")


def _person(on):
    return _made(on.board.users_add, access="member")


def _account():
    return f"telegram:{next(_NUMBERS)}"


def _linked_account(on):
    account = _account()
    on.board.users_link(_person(on), account)
    return account


def _removed_board(on):
    name = _made(on.board.boards_create)
    on.board.boards_rm(name)
    return name


def _after(_, **arguments):
    return arguments


def _about(verb, *shapes):
    return {f"{verb}: {shape}": lambda on, shape=shape: {"task_id": getattr(on, shape)} for shape in shapes}


def _reopened(on, card):
    if on.board.why(card).status is Status.DONE:
        on.board.retry(card)
    return card


def _finished(on, card):
    on.board.complete(_reopened(on, card))
    return card


# "VERB" or "VERB: variant", and what prepares a call and gives its arguments. Only the call is timed.
CALLS = {
    "create": lambda on: {"title": "A card"},
    "create: after the chain": lambda on: {"title": "A card", "parents": [on.end]},
    "edit": lambda on: {"task_id": on.thread, "title": _name()},
    "assign": lambda on: {"task_id": _card(on, assignee=None), "profile_name": "idle"},
    "comment": lambda on: {"task_id": on.thread, "body": "One more."},
    "link: join": lambda on: {"parent_id": _card(on), "child_id": on.join},
    "link: before the chain": lambda on: {"parent_id": _card(on), "child_id": on.head},
    "unlink": lambda on: {"parent_id": on.hub, "child_id": _card(on, parents=[on.hub])},
    "attach": lambda on: {"task_id": _card(on), "path": __file__},
    "attach-rm": lambda on: {"task_id": _with_attachment(on), "name": Path(__file__).name},
    "list": lambda on: {"limit": 30},
    "list: tenant": lambda on: {"tenant": "tenant-1", "limit": 30},
    "list: assignee": lambda on: {"assignee": "absent-1", "limit": 30},
    "list: status": lambda on: {"status": "done", "limit": 30},
    "list: by title": lambda on: {"sort": "title", "limit": 30},
    "list: search": lambda on: {"search": "nowhere", "limit": 30},
    "list: search in Chinese": lambda on: {"search": "调研", "limit": 30},
    "list: search with an accent": lambda on: {"search": "étude", "limit": 30},
    **_about("show", "end", "hub", "join", "owner", "thread"),
    **_about("context", "end", "join", "owner", "thread"),
    **_about("why", "end", "join"),
    **_about("graph", "end", "hub", "thread"),
    **_about("events", "thread"),
    **_about("runs", "thread"),
    **_about("history", "thread"),
    **_about("attachments", "owner"),
    "log": lambda on: {"task_id": _card(on, "claim", "complete")},
    "wait": lambda on: {"task_ids": [_card(on, "complete")]},
    "claim": lambda on: {"task_id": _card(on)},
    "heartbeat": lambda on: {"task_id": _card(on, "claim")},
    "complete": lambda on: {"task_ids": [_card(on, "claim")]},
    "complete: hub": lambda on: {"task_ids": [_reopened(on, on.hub)]},
    "retry: hub": lambda on: {"task_id": _finished(on, on.hub)},
    "retry": lambda on: {"task_id": _card(on, "cancel")},
    "retry: downstream": lambda on: {"task_id": _card(on, "complete"), "downstream": True},
    "retry: downstream of the hub": lambda on: {"task_id": _finished(on, on.hub), "downstream": True},
    "skip": lambda on: {"task_id": _card(on)},
    "undo": lambda on: {"task_id": _with_changed_folder(on)},
    "block": lambda on: {"task_id": _card(on), "reason": "Which one?"},
    "unblock": lambda on: {"task_ids": [_card(on, initial_status="blocked")]},
    "answer": lambda on: {"task_id": _stopped(on, BlockKind.QUESTION), "text": "That one."},
    "respond": lambda on: {"task_id": _stopped(on, BlockKind.LIMIT), "words": "continue"},
    "promote": lambda on: {"task_id": _card(on, triage=True)},
    "shelve": lambda on: {"task_ids": [_card(on)]},
    "reclaim": lambda on: {"task_id": _card(on, "claim")},
    "cancel": lambda on: {"task_ids": [_card(on)]},
    "archive": lambda on: {"task_ids": [_card(on, "complete")]},
    "move": lambda on: {"task_id": _card(on), "status": "done"},
    "approve": lambda on: {"task_id": _card(on, "complete", reviewer="human")},
    "request-changes": lambda on: {"task_id": _card(on, "complete", reviewer="human"), "feedback": "Shorter."},
    "bulk": lambda on: {"task_ids": [_card(on) for _ in range(20)], "priority": 1},
    "goal": lambda on: {"goal": "A goal"},
    "reply": lambda on: {"task_id": on.board.goal("A goal").id, "text": "Shorter."},
    "diff": lambda on: {"task_id": _on_branch(on)},
    "pause": lambda on: _after(on.board.resume()),
    "resume": lambda on: _after(on.board.pause()),
    "workflow": lambda on: {"text": _FLOW},
    "swarm": lambda on: {"goal": "A goal", "workers": ["idle:Look"], "verifier": "idle", "synthesizer": "idle"},
    "notify-subscribe": lambda on: {"task_id": _card(on), **_CHAT},
    "notify-unsubscribe": lambda on: _after(on.board.notify_subscribe(on.end, **_CHAT), task_id=on.end, **_CHAT),
    "boards create": lambda on: {"board_slug": _name()},
    "boards switch": lambda on: {"board_slug": "default"},
    "boards rename": lambda on: {"board_slug": "default", "name": _name()},
    "boards rm": lambda on: {"board_slug": _made(on.board.boards_create)},
    "boards restore": lambda on: {"name": _removed_board(on)},
    **dict.fromkeys(
        ("projects add", "projects try"), lambda on: {"path": _repository(on), "name": _name(), "check": "true"}
    ),
    **dict.fromkeys(("projects show", "projects rm"), lambda on: {"name": _project(on)}),
    "projects edit": lambda on: {"name": _project(on), "reviewer": "human"},
    "users add": lambda on: {"name": _name(), "access": "member"},
    "users edit": lambda on: {"name": _person(on), "access": "viewer"},
    "users invite": lambda on: {"name": _person(on), "url": "http://127.0.0.1:8000"},
    "users link": lambda on: {"name": _person(on), "account": _account()},
    "users unlink": lambda on: {"account": _linked_account(on)},
    "users rm": lambda on: {"name": _person(on)},
    "tokens create": lambda on: {"name": _name(), "user": _person(on)},
    "tokens rm": lambda on: {"name": _made(on.board.tokens_create, user=_person(on))},
    "profiles create": lambda on: {"name": _name(), "command": "true"},
    "profiles edit": lambda on: {"name": "idle", "description": _name()},
    "profiles show": lambda on: {"name": "idle"},
    "profiles rm": lambda on: {"name": _made(on.board.profiles_create, command="true")},
    "profiles import-mcp": lambda on: {
        "name": _made(on.board.profiles_create, model="ollama:small"),
        "file": _mcp_file(on),
    },
    "config get": lambda on: {"key": "max_workers"},
    "config set": lambda on: {"key": "max_workers", "value": "8"},
    "branding set": lambda on: {"tenant": _name(), "name": "Northwind"},
    "branding rm": lambda on: {"tenant": on.board.branding_set(_name(), name="Northwind").tenant},
    "memory add": lambda on: {"text": "A note.", "profile": "idle", "tenant": _name()},
    "memory edit": lambda on: {"note": _note(on), "text": "Another."},
    "memory rm": lambda on: {"note": _note(on)},
    "cron add": lambda on: {"expression": "0 9 * * *", "title": "A report", "name": _name(), "assignee": "idle"},
    **dict.fromkeys(("cron rm", "cron pause", "cron run"), lambda on: {"name": _schedule(on)}),
    "cron edit": lambda on: {"name": _schedule(on), "expression": "0 10 * * *"},
    "cron resume": lambda on: {"name": _paused_schedule(on)},
    "remind": lambda on: {"when": "2h", "title": "A reminder", **_CHAT},
    "purge: preview of a card": lambda on: {"task_ids": [_card(on, "complete")]},
    "purge: preview of a tenant": lambda on: {"tenant": "tenant-1"},
    "purge: preview by age": lambda on: {"older_than": "90d"},
    "dispatch": lambda on: {"dry_run": True},
    **dict.fromkeys(("graph", "stats", "events", "gc", "init", "notify-list"), lambda on: {}),
    **dict.fromkeys(("boards list", "boards show", "hosts list", "profiles list", "config list"), lambda on: {}),
    **dict.fromkeys(("memory list", "cron list", "branding list", "audit", "diagnostics"), lambda on: {}),
    **dict.fromkeys(("boards removed", "projects list", "sessions list", "tokens list"), lambda on: {}),
    **dict.fromkeys(("users list", "users accounts"), lambda on: {}),
}
REFUSED_IF_LARGE = {"graph"}  # what is timed there is the refusal
SKIPPED = {
    "it runs until it is stopped": "watch, tail, dashboard, mcp, demo, gateway run, daemon",
    "it starts or stops a service": "gateway start, gateway stop, gateway drain, gateway restart, gateway install, "
    "gateway uninstall",
    "it fails with no gateway, and one would start the cards": "gateway status",
    "it waits for a model": "run, specify, decompose, setup",
    "only a specifier's run may call it": "specified",
    "it copies or checks a whole board": "backup, restore, boards export, boards import, import hermes, doctor",
    "it needs a fleet with a host that has gone": "hosts rm",
    "it needs a browser that is signed in": "sessions rm",
    "it prints a fixed script": "completion",
}
