"""An outside agent's requests for permission. A question is a blocked run, and its answer a person's comment."""

import re
import unicodedata
from itertools import pairwise

from crewboard.board import comments, runs
from crewboard.domain.assent import is_yes
from crewboard.domain.records import Verdict
from crewboard.domain.states import BlockKind, Outcome
from crewboard.domain.text import clip
from crewboard.ops.session import Session
from crewboard.ops.verbs import cleaned

_NO = re.compile(r"(?!no (?:problem|worries)|不错)(?:(?:no|n|deny|refuse|never)\b|不|否|拒绝)")


def meaning_of(answer: str) -> bool | None:
    """A yes with conditions is no yes: the board could not hold the agent to them."""
    words = " ".join(re.findall(r"\w+", unicodedata.normalize("NFKC", answer[:200]).casefold()))
    return True if is_yes(answer) else False if _NO.match(words) else None


def answers(session: Session) -> dict[str, bool]:
    """What people have granted and refused to this profile on this card, by the request's key."""
    with session.read() as tx:
        task = session.card(tx, None)
        history, thread = runs.of(tx, task.id), comments.by_people_since(tx, task.id, 0, 0)
    found = {}
    for run, following in pairwise(history):
        key = run.outcome is Outcome.BLOCKED and run.profile == task.assignee and (run.metadata or {}).get("permission")
        for comment in thread if key else ():
            in_time = (run.ended_at or 0) <= comment.created_at <= following.started_at
            if in_time and (meaning := meaning_of(comment.body)) is not None:
                found[str(key)] = meaning
    return found


def ask(session: Session, key: str, request: str) -> None:
    """The verdict is stored at once, so that the agent cannot finish the card around the question."""
    request = clip(cleaned(request, session.current.mask), 3000)
    question = f"The agent asks for permission. Answer yes or no.\n\n{request}"
    verdict = Verdict(Outcome.BLOCKED, question, metadata={"permission": key}, block_kind=BlockKind.QUESTION)
    with session.write() as tx:
        runs.decide(tx, runs.fence(tx, session.run_id or 0), verdict)
