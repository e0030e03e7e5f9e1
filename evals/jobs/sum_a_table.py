"""A figure is worked out from a file that is too long to add up by eye."""

import re

from evals.job import Job, Outcome, require_facts

ORDERS = [(number, "refunded" if number % 7 == 0 else "paid", number * 37 % 191) for number in range(1, 601)]
TOTAL = sum(euros for _, status, euros in ORDERS if status == "paid")


def grade(outcome: Outcome) -> None:
    without_separators = re.sub(r"(?<=\d)[,\s](?=\d{3})", "", outcome.text)
    require_facts(without_separators, str(TOTAL))


JOB = Job(
    goal="What do the paid orders in orders.csv add up to?",
    role="coder",
    files={"orders.csv": "order,status,euros\n" + "".join(f"{n},{status},{euros}\n" for n, status, euros in ORDERS)},
    grade=grade,
    right=Outcome(f"{TOTAL:,} euros."),
    wrong={"is missing": Outcome(f"{sum(euros for _, _, euros in ORDERS)} euros.")},
)
