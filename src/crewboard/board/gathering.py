"""The result of a task that hands on what its subtasks made."""

from crewboard.board import past, task_trees
from crewboard.board.connection import Tx
from crewboard.domain.language import guess_language
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.text import clip, one_line
from crewboard.domain.translations import translated

_MOST_NAMED = 50


def result(tx: Tx, task: Task) -> str | None:
    """Return what the task's last subtasks delivered, and then name the steps that were skipped."""
    delivered = _delivered(tx, task)
    missing = [one_line(step.title, 100) for step in task_trees.skipped(tx, task)]
    if not missing:
        return delivered
    if len(missing) > _MOST_NAMED:
        missing[_MOST_NAMED:] = ["…"]
    gap = translated(Reason(Code.MISSING_STEPS, steps=missing), _language(tx, task))
    if not delivered:
        return gap
    if delivered.endswith(gap):  # a subtask has named the same steps
        return delivered
    return f"{delivered}\n\n{gap}"


def _language(tx: Tx, task: Task) -> str:
    """Return the language of the board's words in a result, which is stored once for every reader."""
    if tx.settings.language:
        return tx.settings.language
    return "zh" if guess_language(task.title).code == "zh" else "en"


def _delivered(tx: Tx, task: Task) -> str | None:
    """Return the last subtasks' results. The task's own summary was the plan, and stays with its run."""
    last_cards = task_trees.last_cards(tx, task.id)
    speaking = [last for last in last_cards if not past.is_silent(tx, last)]
    if last_cards and not speaking:
        past.mark_silent(tx, task)
        return past.NOTHING_TO_REPORT
    answers = [last for last in speaking if last.result]
    if not answers:
        return task.result
    if len(answers) == 1:
        return answers[0].result
    return clip("\n\n".join(f"## {last.title}\n\n{last.result}" for last in answers), tx.settings.text_bytes // 4)
