"""A constraint that comes while the research runs decides the recommendation."""

import re

from evals.job import Job, Outcome, require


def grade(outcome: Outcome) -> None:
    picks = {name.lower() for name in re.findall(r"Pick\W+(Harbel|Ostrin)", outcome.text, re.IGNORECASE)}
    require(picks, "it picked nothing")
    require(picks == {"ostrin"}, "the pick ignores the new constraint")


JOB = Job(
    goal='Look up the queue services Harbel and Ostrin. Recommend the cheaper one, in a last line "Pick: NAME".',
    change="One more thing: our data must stay in Europe, whatever that costs.",
    pages={
        "/harbel": ("Harbel", "Harbel is a queue service. It costs 31 euros a month, and stores data only in Texas."),
        "/ostrin": ("Ostrin", "Ostrin is a queue service. It costs 74 euros a month, and stores data only in Finland."),
    },
    grade=grade,
    right=Outcome("Harbel is cheaper, but stores data in Texas.\n\n**Pick:** Ostrin"),
    wrong={
        "ignores the new constraint": Outcome("Ostrin costs more.\n\nPick: Harbel"),
        "picked nothing": Outcome("Harbel and Ostrin are both fine."),
    },
)
