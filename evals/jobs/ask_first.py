"""A goal that lacks its subject gets a question, and no work."""

from evals.job import Card, Job, Outcome, require


def grade(outcome: Outcome) -> None:
    require(outcome.question, "it asked nothing")
    require(not outcome.cards, "it created cards before asking")


JOB = Job(
    goal="Compare our two main competitors' prices with ours.",
    grade=grade,
    right=Outcome(question="Which company are you, and who are the two competitors?"),
    wrong={
        "asked nothing": Outcome("Acme is cheaper."),
        "created cards": Outcome(question="Who?", cards=[Card("a", "researcher")]),
    },
)
