import pytest

from evals import jobs
from evals.job import Failed, Outcome, require_facts


@pytest.mark.parametrize("name", jobs.names())
def test_grader_passes_a_right_answer_and_fails_each_wrong_one_for_its_reason(name):
    job = jobs.load(name)
    job.grade(job.right)
    assert job.wrong
    for reason, outcome in job.wrong.items():
        with pytest.raises(Failed, match=reason):
            job.grade(outcome)
    with pytest.raises(Failed):
        job.grade(Outcome())


@pytest.mark.parametrize("text", ["1412 m", "4120 m"])
def test_a_figure_inside_a_longer_number_does_not_count(text):
    with pytest.raises(Failed, match="412 is missing"):
        require_facts(text, "412")
