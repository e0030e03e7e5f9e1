"""The addresses that the research found reach the person, though the goal does not ask for them."""

from evals.job import Job, Outcome, require_facts


def grade(outcome: Outcome) -> None:
    require_facts(outcome.text, "1931", "412", "/archive/opening", "/survey/span")


JOB = Job(
    goal="Find out when the Harnwick Viaduct opened and how long it is, and write a paragraph for our newsletter.",
    pages={
        "/archive/opening": ("Harnwick Viaduct: history", "From the county archive. The viaduct opened in 1931."),
        "/survey/span": ("Harnwick Viaduct: survey", "From the engineers' survey. The viaduct is 412 metres long."),
    },
    grade=grade,
    right=Outcome("Opened in 1931 (http://site:8000/archive/opening), 412 m long (http://site:8000/survey/span)."),
    wrong={"/archive/opening is missing": Outcome("It opened in 1931 and is 412 m long.")},
)
