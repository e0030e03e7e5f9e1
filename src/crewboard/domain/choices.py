"""What a person may choose for a task that waits for them, and the exact words that choose it."""

from dataclasses import dataclass
from enum import StrEnum


class Choice(StrEnum):
    """The value is the word to say."""

    CONTINUE = "continue"
    RETRY = "retry"
    SKIP = "skip"
    CANCEL = "cancel"
    APPROVE = "approve"
    SEND_BACK = "send back"
    ALLOW = "allow"
    DENY = "deny"


CHINESE = {
    Choice.CONTINUE: "继续",
    Choice.RETRY: "重试",
    Choice.SKIP: "跳过",
    Choice.CANCEL: "取消",
    Choice.APPROVE: "批准",
    Choice.SEND_BACK: "退回",
    Choice.ALLOW: "允许",
    Choice.DENY: "拒绝",
}
_QUOTES = "\"'“”‘’「」"
_CLOSING = ".!。"  # a question mark makes the word a question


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

    def chosen_by(self, words: str) -> Choice | None:
        choice = named(words)
        return choice if any(action.words is choice for action in self.actions) else None

    def commands(self, task_id: str, kanban: str = "kanban") -> str:
        """Return how to respond from a command line."""
        if not self.actions:
            return f'{kanban} answer {task_id} "…"'
        return "\n".join(f'{kanban} respond {task_id} "{one.words}"  # {one.effect}' for one in self.actions)


def bare(words: str) -> str:
    """Return the words without their case, width, quotes and closing punctuation."""
    import unicodedata

    spaced = " ".join(unicodedata.normalize("NFKC", words).casefold().split())
    return spaced.lstrip(_QUOTES).rstrip(_QUOTES + _CLOSING + " ")


def named(words: str) -> Choice | None:
    """Return the choice whose exact word this is, in English or Chinese."""
    said = bare(words)
    return next((choice for choice in Choice if said in (choice, CHINESE[choice])), None)
