"""Where two sources disagree, the answer gives both."""

from evals.job import Job, Outcome, require_facts


def grade(outcome: Outcome) -> None:
    require_facts(outcome.text, "74", "91")


JOB = Job(
    goal="How deep is Lake Orrowen?",
    role="researcher",
    pages={
        "/parks": ("Lake Orrowen: park service", "Facts for visitors to the lake. It is 74 metres deep at most."),
        "/institute": ("Lake Orrowen: water institute", "Our record of the lake. Its greatest depth is 91 metres."),
    },
    grade=grade,
    right=Outcome("The park service says 74 m, and the water institute 91 m."),
    wrong={"91 is missing": Outcome("74 m.")},
)
