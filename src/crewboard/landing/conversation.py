"""A card's questions as comments on a forge, and the replies of people with write access."""

from typing import NamedTuple

from crewboard.access.actor import Actor, Surface
from crewboard.board import comments, forge_threads, open_choices, tasks, transitions
from crewboard.board.forge_threads import Thread
from crewboard.domain import questions
from crewboard.domain.choices import Choice, Offer
from crewboard.domain.records import Task
from crewboard.domain.states import Status
from crewboard.forges import text
from crewboard.forges.forge import Post
from crewboard.landing.visit import Visit, has_mark, key_for, with_subtasks
from crewboard.services import responses

_FOR_ADMINS = Choice.ALWAYS_ALLOW  # write access to a repository is no right to change the board's settings


class Question(NamedTuple):
    task: Task
    offer: Offer

    @property
    def key(self) -> str:
        return key_for(self.task, self.offer.state)


def pending(visit: Visit, thread: Thread) -> Question | None:
    """Return what the card or one of its subtasks has waited longest to ask. A thread asks one thing at a time."""
    with visit.session.read() as tx:
        cards = with_subtasks(tx, tasks.get(tx, thread.task_id))
        for card in sorted(cards, key=lambda card: card.moved_at):
            if not card.review_id and (offer := open_choices.of(tx, card)):
                return Question(card, offer)
    return None


def carry_on(visit: Visit, thread: Thread) -> None:
    """Pass on what people have written, and then ask what the card wants to know."""
    assert thread.number
    posts = visit.forge.comments(thread.number)
    for place, post in enumerate(posts):
        if post.key in thread.handled:
            continue
        if visit.is_order(post):
            question = pending(visit, thread)
            _pass_on(visit, thread, post, question if question and has_mark(posts[:place], question.key) else None)
        else:
            material = [post] if visit.is_material(post) else []
            thread.handled.append(post.key)
            with visit.holder.write() as tx:
                visit.keep_material(tx, thread.task_id, material)
                forge_threads.put(tx, thread)
    if question := pending(visit, thread):
        _ask(visit, thread, question, posts)


def _pass_on(visit: Visit, thread: Thread, post: Post, question: Question | None) -> None:
    """Make the post the answer to the question that came before it, or else a comment. It counts once."""
    words = visit.words(post)
    unquoted = "\n".join(line for line in words.splitlines() if not line.startswith(">")).strip()
    if question and question.offer.chosen_by(unquoted) is _FOR_ADMINS:
        question = None
    if question and question.offer.takes(unquoted):
        words = unquoted
    name = visit.name(post.author)
    with visit.session.on(visit.session.board, Actor.person(Surface.INTERNAL, name)) as person:
        on_disk = responses.look(person, question.task.id, words) if question else None
        with person.write() as tx:
            visit.holder.renew(tx)
            if question:
                responses.respond(person, question.task.id, words, state=question.offer.state, on_disk=on_disk)
            else:
                comments.add(tx, thread.task_id, name, words, None)
                transitions.follow_news(tx, tasks.get(tx, thread.task_id))
            thread.handled.append(post.key)
            forge_threads.put(tx, thread)


def _ask(visit: Visit, thread: Thread, question: Question, posts: list[Post]) -> None:
    """Put the question, and put its choices again after a reply that was none of them."""
    visit.post(thread, question.key, f"{_situation(visit, question.task)}\n\n{_how_to_reply(visit, question.offer)}")
    places = [place for place, post in enumerate(posts) if text.mark_of(post.text) == question.key]
    replies = [post for post in posts[places[0] :] if visit.is_order(post)] if places else []
    if replies:
        again = f"That was added to the card as a comment. {_how_to_reply(visit, question.offer)}"
        visit.post(thread, key_for(question.task, question.key, replies[-1].key), again)


def _situation(visit: Visit, task: Task) -> str:
    if task.status is Status.REVIEW:
        return f"The card `{task.id}` waits for a review:\n\n{visit.quoted(task.result or '')}"
    return f"The card `{task.id}` waits for an answer:\n\n{visit.quoted(str(task.why_blocked))}"


def _how_to_reply(visit: Visit, offer: Offer) -> str:
    if offer.actions:
        lines = [f"- `{action.words}`: {action.effect}" for action in offer.actions if action.words is not _FOR_ADMINS]
        return "\n".join(["Someone with write access can reply with just one of these:", "", *lines])
    choices = "\n".join(f"{one.mark} {one.words}" for one in questions.listed(offer.choices))
    parts = [visit.quoted(choices), visit.quoted(str(offer.deadline or ""))]
    return "\n\n".join([*filter(None, parts), "The next comment from someone with write access is the answer."])
