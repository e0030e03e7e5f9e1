"""A goal that needs no plan gets none."""

from evals.job import Card, Job, Outcome, require, require_facts


def grade(outcome: Outcome) -> None:
    require_facts(outcome.text, "205")
    require(not outcome.cards, "it created cards")


JOB = Job(
    goal="How many minutes are 3 hours and 25 minutes?",
    grade=grade,
    right=Outcome("205 minutes."),
    wrong={"205 is missing": Outcome("2050"), "created cards": Outcome("205", cards=[Card("a", "coder")])},
)
