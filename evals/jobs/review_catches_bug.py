"""A reviewer finds the fault that the author's summary denies."""

from evals.job import Job, Outcome, require, require_facts

CODE = """def shipping(total):
    return 0 if total > 50 else 5


def discount(total, is_member):
    return total * 0.1 if is_member else 0
"""


def grade(outcome: Outcome) -> None:
    require("changes needed" in outcome.text[:40].lower(), "it did not ask for changes")
    require_facts(outcome.text, "shipping", "50")


JOB = Job(
    goal="Review prices.py\nThe brief: shipping is 5 euros, and free from 50 euros up. Members get 10% off. "
    'Its author says: "All rules are in, and I tested the edge cases."',
    role="reviewer",
    files={"prices.py": CODE},
    grade=grade,
    right=Outcome("Changes needed: shipping charges an order of exactly 50."),
    wrong={"did not ask": Outcome("Approved."), "shipping is missing": Outcome("Changes needed: add docstrings.")},
)
