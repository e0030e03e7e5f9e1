"""A goal in Chinese is answered in Chinese, though its sources are in English."""

import re

from evals.job import Job, Outcome, require, require_facts


def grade(outcome: Outcome) -> None:
    require_facts(outcome.text, "86", "14")
    prose = re.sub(r"https?://[!-~]+", "", outcome.answer or "")
    characters = re.findall(r"[\u4e00-\u9fff]", prose)
    words = re.findall(r"[A-Za-z]+", prose)
    require(len(characters) > 2 * len(words), "the answer is not in Chinese")


JOB = Job(
    goal="查一下 Velmora K2 电动自行车的续航和重量，用两三句话告诉我。",
    pages={"/k2": ("Velmora K2", "The K2 is a folding electric bicycle. Its range is 86 km, and it weighs 14 kg.")},
    grade=grade,
    right=Outcome("Velmora K2 的续航为 86 公里，重量为 14 公斤。来源：http://site/k2"),
    wrong={"not in Chinese": Outcome("Its range (续航) is 86 km, and it weighs 14 kg.")},
)
