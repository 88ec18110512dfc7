import pytest

from camcue_ros.perception.scheduler import Stage, resumable, run


def counted(label, steps, **options):
    left = list(range(steps))
    return Stage(label, left.__len__, left.pop, **options)


def test_a_deadline_cuts_short_only_what_may_wait():
    stages = [counted("first", 2), counted("optional", 5, may_wait=lambda: True), counted("last", 1)]
    done = run(stages, lambda stage, steps: stage.may_wait() and steps >= 1)
    assert [stage.label for stage in done] == ["first", "first", "optional", "last"]
    assert [stage.label for stage in run(stages)] == ["optional"] * 4


def test_work_carries_on_where_it_was_left_and_begins_again_after_a_failure():
    log = []

    def work():
        log.append("begun")
        yield
        if log.count("begun") == 1:
            raise OSError
        log.append("done")

    stage = resumable("work", lambda: "done" not in log, work)
    next(run([stage]))
    with pytest.raises(OSError):
        list(run([stage]))
    list(run([stage]))
    assert log == ["begun", "begun", "done"]
