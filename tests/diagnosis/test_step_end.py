from bot.diagnosis import Diagnosis
from tests.diagnosis.logs import failing, traceback

CALM = "\n".join(f"copied part {number}" for number in range(100))


def test_the_last_sixty_lines_are_kept():
    (step,) = failing(CALM).steps
    assert len(step.tail) == 60
    assert step.tail[0].text == "copied part 41"


def test_other_errors_are_kept_once_each_and_redacted():
    error = "error: cache upload refused for password=hunter2hunter2"
    diagnosis = failing("\n".join([error, error, CALM, traceback()]))
    (suspect,) = diagnosis.steps[0].suspects
    assert suspect.text == "error: cache upload refused for password=***"
    assert Diagnosis.from_json(diagnosis.to_json()) == diagnosis


def test_the_lines_around_the_first_finding_are_kept_nearest_first():
    log = "\n".join([CALM, "signing in with password=hunter2hunter2", traceback(), CALM])
    diagnosis = failing(log)
    texts = [line.text for line in diagnosis.steps[0].around]
    assert texts[0] == "copied part 0"
    assert "signing in with password=***" in texts
    assert "copied part 24" in texts
    assert "copied part 25" not in texts
    assert not {*texts} & {line.text for line in diagnosis.findings[0].excerpt}
    assert Diagnosis.from_json(diagnosis.to_json()) == diagnosis


def test_tests_are_named_past_the_limit_of_a_finding():
    names = [f"tests/test_cart.py::test_total[{number}]" for number in range(80)]
    summary = [f"FAILED {name} - KeyError: 'region'" for name in names]
    diagnosis = failing("\n".join(["=== short test summary info ===", *summary]), "pytest")
    assert diagnosis.steps[0].failed_tests == tuple(names)
