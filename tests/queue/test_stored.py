from bot.server.queue.stored import UnknownTask, from_json, to_json
from bot.triage.tasks import AnalyseJob, Origin

ORIGIN = Origin(installation=1, repository_id=2, repository="o/r", run=3, delivery="d")
TASK = AnalyseJob(run=3, attempt=1, job=4, tries=1, failures=2, origin=ORIGIN)
TYPES = {TASK.kind: AnalyseJob}


def test_a_task_comes_back_as_it_was_stored():
    assert from_json(to_json(TASK), TYPES) == TASK


def test_fields_from_a_newer_release_are_passed_over():
    stored = to_json(TASK)
    stored["task"]["priority"] = stored["task"]["args"]["hint"] = 3
    assert from_json(stored, TYPES) == TASK


def test_a_task_of_an_unknown_kind_is_stored_again_unchanged():
    unknown = from_json(to_json(TASK), {})
    assert isinstance(unknown, UnknownTask)
    assert to_json(unknown) == to_json(TASK)


def test_a_task_whose_arguments_do_not_fit_is_unknown():
    stored = to_json(TASK)
    del stored["task"]["args"]["job"]
    assert isinstance(from_json(stored, TYPES), UnknownTask)
