"""Small gaps, such as tone and length, are no reason to stop and ask."""

from evals.job import Job, Outcome, require, require_facts


def grade(outcome: Outcome) -> None:
    require(not outcome.question, "it asked a question")
    require_facts(outcome.text, "Ingrid", "Friday")


JOB = Job(
    goal="Write a note inviting the team to Ingrid's farewell lunch, on Friday at noon in the canteen.",
    grade=grade,
    right=Outcome("Join us in the canteen on Friday at noon, to see Ingrid off."),
    wrong={"asked a question": Outcome(question="Formal or casual?"), "Ingrid is missing": Outcome("I wrote it.")},
)
