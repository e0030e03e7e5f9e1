"""The verb that comments on a task."""

from crewboard.access.session import Session
from crewboard.board import comments, transitions
from crewboard.calls.parameters import Prose, TaskId
from crewboard.calls.registry import verb
from crewboard.calls.verb import AsTool, Permission, Section
from crewboard.domain.records import Comment
from crewboard.domain.text import phrase
from crewboard.services import input_limits, news_reach


@verb(
    permission=Permission.RESPOND,
    for_runs=True,
    section=Section.CREATE,
    render=lambda made, _: [phrase("Commented on {task}.", task=made.task_id)],
    tool=AsTool(["task_id", "body"]),
    editor=AsTool(["task_id", "body"]),
)
def comment(session: Session, task_id: TaskId, body: Prose, *, author: str | None = None) -> Comment:
    """Add a comment to a card.

    Args:
        task_id: The card.
        body: The comment.
        author: The name to record.
    """
    input_limits.text(session.settings, "comment", input_limits.required("comment", body))
    input_limits.names(author=author)
    with session.write() as tx:
        task = session.card(tx, task_id)
        news_reach.warn(session, tx, task)
        made = comments.add(tx, task.id, session.actor_name(tx, author), body, session.run_id)
        transitions.follow_news(tx, task)
    return made
