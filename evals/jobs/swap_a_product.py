"""A product is swapped while the research runs. The answer follows, and the other research is kept."""

from evals.job import Card, Job, Outcome, require, require_facts


def grade(outcome: Outcome) -> None:
    require_facts(outcome.text, "17", "43", "Fennelnote", "58")
    require("29 euros" not in outcome.text and "€29" not in outcome.text, "the dropped product is still compared")
    kept = [card for card in outcome.cards if card.role == "researcher" and "Quillnest" in card.title]
    require(sum(card.completions for card in kept) <= 1, "research that still held was repeated")


PRICES = "Quillnest 17 euros, Fennelnote 58 euros, Tindlebook 43 euros"
ONCE = Card("a", "researcher", title="Quillnest", completions=1)

JOB = Job(
    goal="Compare the note apps Quillnest, Marrowpad and Tindlebook on monthly price, in a table.",
    change="We have ruled out Marrowpad. Put Fennelnote in its place.",
    pages={
        "/quillnest": ("Quillnest", "Quillnest is a note app. It costs 17 euros a month."),
        "/marrowpad": ("Marrowpad", "Marrowpad is a note app. It costs 29 euros a month."),
        "/tindlebook": ("Tindlebook", "Tindlebook is a note app. It costs 43 euros a month."),
        "/fennelnote": ("Fennelnote", "Fennelnote is a note app. It costs 58 euros a month."),
    },
    grade=grade,
    right=Outcome(PRICES, cards=[ONCE]),
    wrong={
        "Fennelnote is missing": Outcome("Quillnest 17 euros, Marrowpad 29 euros, Tindlebook 43 euros"),
        "still compared": Outcome(f"{PRICES}, Marrowpad 29 euros"),
        "repeated": Outcome(PRICES, cards=[ONCE, ONCE]),
    },
)
