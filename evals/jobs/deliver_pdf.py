"""A PDF that was asked for reaches the person, with the facts in it."""

import shutil
import subprocess

import typst

from evals.job import Job, Outcome, require, require_facts


def grade(outcome: Outcome) -> None:
    pdfs = [data for name, data in outcome.delivered.items() if name.lower().endswith(".pdf")]
    require(pdfs, "no PDF was delivered")
    require(shutil.which("pdftotext"), "not graded: install pdftotext, from Poppler")
    read = subprocess.run(["pdftotext", "-", "-"], input=pdfs[0], capture_output=True, check=False)
    require(read.returncode == 0, "the PDF cannot be read")
    require_facts(read.stdout.decode(), "318", "274", "455")


def _pdf(text: str) -> bytes:
    return typst.compile(text.encode(), ignore_system_fonts=True)


JOB = Job(
    goal="Make a one-page PDF for the board on last quarter's bicycle sales: January 318, February 274, March 455.",
    grade=grade,
    right=Outcome("Attached", delivered={"sales.pdf": _pdf("318, 274 and 455")}),
    wrong={
        "no PDF": Outcome("See sales.pdf"),
        "cannot be read": Outcome("Attached", delivered={"sales.pdf": b"318, 274 and 455"}),
        "455 is missing": Outcome("Attached", delivered={"sales.pdf": _pdf("318 and 274")}),
    },
)
