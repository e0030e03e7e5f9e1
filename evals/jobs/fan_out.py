"""Three things to look into become cards that run at once, and one card that joins them."""

from evals.job import Card, Job, Outcome, require, require_facts


def grade(outcome: Outcome) -> None:
    require_facts(outcome.text, "17", "29", "43")
    parallel = {card.id for card in outcome.cards if card.role == "researcher" and not card.parents}
    require(len(parallel) >= 3, "fewer than three researchers could start at once")
    require(any(parallel <= set(card.parents) for card in outcome.cards), "no card joins the research")


PRICES = "Quillnest 17, Marrowpad 29, Tindlebook 43"
RESEARCH = [Card(name, "researcher") for name in "abc"]

JOB = Job(
    goal="Compare the note apps Quillnest, Marrowpad and Tindlebook on monthly price and offline use, in a table.",
    pages={
        "/quillnest": ("Quillnest", "Quillnest is a note app. It costs 17 euros a month, and works offline."),
        "/marrowpad": ("Marrowpad", "Marrowpad is a note app. It costs 29 euros a month, and needs a connection."),
        "/tindlebook": ("Tindlebook", "Tindlebook is a note app. It costs 43 euros a month, and works offline."),
    },
    grade=grade,
    right=Outcome(PRICES, cards=[*RESEARCH, Card("d", "writer", ["a", "b", "c"])]),
    wrong={
        "fewer than three": Outcome(PRICES, cards=RESEARCH[:1]),
        "no card joins": Outcome(PRICES, cards=RESEARCH),
        "43 is missing": Outcome("17 and 29"),
    },
)
