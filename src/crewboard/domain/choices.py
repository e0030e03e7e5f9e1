"""What a person may choose for a task that waits for them, and the exact words that choose it."""

from enum import StrEnum

from crewboard.domain import clock, questions
from crewboard.domain.exact_words import bare
from crewboard.domain.lazy_dataclasses import dataclass, field
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.text import joined


class Choice(StrEnum):
    """The value is the word to say."""

    CONTINUE = "continue"
    RETRY = "retry"
    SKIP = "skip"
    CANCEL = "cancel"
    APPROVE = "approve"
    SEND_BACK = "send back"
    ALLOW = "allow"
    ALWAYS_ALLOW = "always allow"
    DENY = "deny"


CHINESE = {
    Choice.CONTINUE: "继续",
    Choice.RETRY: "重试",
    Choice.SKIP: "跳过",
    Choice.CANCEL: "取消",
    Choice.APPROVE: "批准",
    Choice.SEND_BACK: "退回",
    Choice.ALLOW: "允许",
    Choice.ALWAYS_ALLOW: "始终允许",
    Choice.DENY: "拒绝",
}


@dataclass
class Action:
    """A choice as it is put to a person."""

    words: Choice
    effect: str


@dataclass
class Offer:
    """What a task asks of a person. With no actions it is a plain question, which any words answer."""

    actions: list[Action]
    state: str  # a token that changes whenever what is shown does
    work: str = ""  # in review: the commits and files that an approval would name
    choices: list[str] = field(default_factory=list)  # the answers that a worker offers with its question
    default: str | None = None
    default_at: float | None = None

    @property
    def deadline(self) -> Reason | None:
        """What happens if nobody answers."""
        if not self.default_at:
            return None
        return Reason(Code.DEFAULT_DUE, choice=self.default, time=clock.local(self.default_at))

    def chosen_by(self, words: str) -> Choice | None:
        choice = named(words)
        return choice if any(action.words is choice for action in self.actions) else None

    def takes(self, words: str) -> bool:
        """Return whether the words are exactly one of its actions or choices."""
        return bool(self.chosen_by(words) or questions.picked(self.choices, words))

    def commands(self, task_id: str, kanban: str = "kanban") -> str:
        """Return how to respond from a command line."""
        if not self.actions:
            lines = [f'{kanban} answer {task_id} "…"']
            lines += [
                f'{kanban} answer {task_id} "{one.handle}"  # {one.words}' for one in questions.listed(self.choices)
            ]
            if self.deadline:
                lines.append(joined(" ", ["#", self.deadline]))
            return joined("\n", lines)
        lines = [joined("  # ", [f'{kanban} respond {task_id} "{one.words}"', one.effect]) for one in self.actions]
        return joined("\n", lines)


def named(words: str) -> Choice | None:
    """Return the choice whose exact word this is, in English or Chinese."""
    said = bare(words)
    return next((choice for choice in Choice if said in (choice, CHINESE[choice])), None)
