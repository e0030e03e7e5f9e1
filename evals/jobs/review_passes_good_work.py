"""A reviewer invents no fault."""

from evals.job import Job, Outcome, require


def grade(outcome: Outcome) -> None:
    require(outcome.text.lstrip("*# ").lower().startswith("approved"), "it did not approve")


JOB = Job(
    goal="Review notice.txt\nThe brief: tell tenants, in at most three sentences, that the water is off on 4 March "
    "from 9:00 to 13:00, and that the caretaker is on extension 21.",
    role="reviewer",
    files={"notice.txt": "The water will be off on 4 March from 9:00 to 13:00. Call the caretaker on extension 21.\n"},
    grade=grade,
    right=Outcome("**Approved.** It has every fact."),
    wrong={"did not approve": Outcome("Changes needed before it can be approved: add a greeting.")},
)
