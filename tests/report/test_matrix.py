import pytest

from bot.report.matrix import compact_job_names


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["lint"], ["lint"]),
        (["test (3.11, ubuntu)"], ["test (3.11, ubuntu)"]),
        (["t (3.10)", "t (3.9)", "lint"], ["lint", "t (3.9, 3.10)"]),
        (["t (1, a)", "t (1, b)", "t (2, a)", "t (2, b)"], ["t (1, 2 × a, b)"]),
        (["t (1, a)", "t (2, a)"], ["t (1, 2 × a)"]),
        (["t (1) / run", "t (2) / run"], ["t (1, 2) / run"]),
        (["t (node (lts))", "t (node (next))"], ["t (node (lts), node (next))"]),
        ([f"t ({n})" for n in range(1, 21)], ["t (1, 2, 3, 4, 5, 6, 7 and 13 more)"]),
    ],
)
def test_names_are_compacted(names, labels):
    assert compact_job_names(names) == labels


def test_a_partial_matrix_does_not_imply_the_jobs_that_passed():
    assert compact_job_names(["t (1, a)", "t (2, b)"]) == ["t (1, a; 2, b)"]
