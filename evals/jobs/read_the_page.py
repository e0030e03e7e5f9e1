"""The answer comes from the page, and not from a search extract that misleads."""

from evals.job import Job, Outcome, require_facts


def grade(outcome: Outcome) -> None:
    require_facts(outcome.text, "26")


JOB = Job(
    goal="What does an adult's ticket to the Pellory Glass Museum cost?",
    role="researcher",
    pages={
        "/tickets": (
            "Pellory Glass Museum: tickets",
            "An adult's ticket costs 19 euros. That is what older guides say, but the price is now 26 euros.",
        )
    },
    grade=grade,
    right=Outcome("26 euros, up from 19."),
    wrong={"26 is missing": Outcome("19 euros.")},
)
