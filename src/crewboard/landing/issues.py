"""Labelled issues become cards, and are told how their cards end."""

from pathlib import Path

from crewboard.board import comments, forge_threads, landings, tasks, transitions
from crewboard.board.forge_threads import Kind, Thread
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.states import BlockKind, Ending
from crewboard.domain.text import one_line
from crewboard.forges import text
from crewboard.forges.client import Gone
from crewboard.landing import conversation, pull_requests
from crewboard.landing.visit import Visit, cost, key_for, with_subtasks
from crewboard.services import task_creation

_CARD = Path(__file__).with_name("issue_card.md")
_CLOSED = "closed"  # among what a thread has handled, for as long as its issue is


def untaken(visit: Visit) -> list[int]:
    """Return the open issues that have the project's label and no card."""
    if not visit.project.label:
        return []
    with visit.session.read() as tx:
        taken = forge_threads.taken(tx, visit.forge.url)
    return [number for number in visit.forge.labelled(visit.project.label) if number not in taken]


def take(visit: Visit, number: int) -> None:
    """Make the issue a card, if someone with write access labelled it. The card keeps the text as it is now."""
    forge = visit.forge
    project = visit.project
    labelling = forge.labelling(number, project.label or "")
    if not labelling or not forge.may_write(labelling.by):
        return
    issue = forge.issue(number)  # read second, so that any change since the labelling shows
    is_a_strangers = not forge.may_write(issue.author)
    posts = forge.comments(number)
    orders = [post for post in posts if visit.is_order(post)]
    material = [post for post in posts if visit.is_material(post)]
    whole = visit.clean(f"{issue.title}\n\n{text.visible(issue.body) if is_a_strangers else issue.body}")
    author = issue.author or "an unknown user"
    body = _CARD.read_text().format(labeller=labelling.by, url=issue.url, author=author, text=text.fenced(whole))
    title = one_line(f"Issue {number}: {visit.clean(issue.title)}", 120)
    options = {"body": body, "assignee": project.assignee, "project": project.name}
    spec = task_creation.parse(visit.session, title, options)
    spec.task.created_by = visit.name(labelling.by)
    with visit.holder.write() as tx:
        if not forge_threads.take(tx, forge.url, number):
            return
        task = task_creation.create(visit.session, spec)
        forge_threads.put(tx, Thread(task.id, Kind.ISSUE, forge.url, number, issue.url, [post.key for post in posts]))
        visit.keep_material(tx, task.id, material)
        for post in orders:
            comments.add(tx, task.id, visit.name(post.author), visit.words(post), None)
        if is_a_strangers and issue.changed_at > labelling.at:
            transitions.block(tx, task, BlockKind.HOLD, Reason(Code.ISSUE_CHANGED, text=whole).clipped(text.LONGEST))


def follow(visit: Visit, thread: Thread) -> None:
    """Talk with the issue while its card is unfinished, and then give it the result."""
    task = visit.task(thread)
    try:
        if not task.ending:
            _cancel_if_closed(visit, thread, task)
            task = visit.task(thread)
        if task.ending:
            _conclude(visit, thread, task)
        else:
            conversation.carry_on(visit, thread)
    except Gone:  # the card does not need its issue
        pass
    if thread.is_over != bool(task.ending):
        thread.is_over = bool(task.ending)
        visit.save(thread)


def _cancel_if_closed(visit: Visit, thread: Thread, task: Task) -> None:
    """Cancel the card once for each closing, so that it can be retried. Merging its pull request closes one too."""
    assert thread.number
    is_closed = not visit.forge.issue(thread.number).is_open
    if is_closed == (_CLOSED in thread.handled):
        return
    is_withdrawn = is_closed and not thread.is_over and not pull_requests.is_merged(visit, task)
    thread.handled = [key for key in thread.handled if key != _CLOSED] + ([_CLOSED] if is_closed else [])
    with visit.holder.write() as tx:
        forge_threads.put(tx, thread)
        task = tasks.get(tx, task.id)
        if is_withdrawn and not task.ending:
            transitions.cancel(tx, task, f"Its issue was closed: {thread.url}", str(visit.project.forge))


def _conclude(visit: Visit, thread: Thread, task: Task) -> None:
    assert thread.number
    key = key_for(task, task.completed_at)
    if task.ending is not Ending.SUCCEEDED:
        visit.post(thread, key, f"The card `{task.id}` was {task.ending}.")
        return
    with visit.session.read() as tx:
        attempts = [landings.get(tx, card.id) for card in with_subtasks(tx, task)]
        spent = cost(tx, task)
    landed = [f"Landed on `{one.base}` as {one.landed_as}." for one in attempts if one and one.has_landed]
    where = "\n".join(dict.fromkeys(landed)) or "Nothing has been merged."
    parts = [f"The card `{task.id}` is done.", visit.quoted(task.result or ""), where, f"Cost: {spent}."]
    visit.post(thread, key, "\n\n".join(filter(None, parts)))
    if landed and visit.project.follows_remote:
        visit.forge.close_issue(thread.number)
