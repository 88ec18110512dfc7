"""The floors: their margins, their raising, and the command that fails under them."""

import json

import pytest

from benchmarks import floors
from benchmarks.__main__ import main
from benchmarks.figures import Figure, Unit
from benchmarks.records import write_lines
from benchmarks.report import Conditions, Input, Outcome, Report
from benchmarks.sets import RUNS, why_skipped
from benchmarks.table import failures

FRAMES = Conditions("cases", Input.DEPTH, "float32")


def report_of(right=38, phantoms=0):
    figures = [
        Figure("right", Unit.PERCENT, 100 * right / 44, 44),
        Figure("phantoms", Unit.FAULTS, phantoms, 90),
    ]
    return Report("a CPU", [], [Outcome(FRAMES, figures)])


@pytest.mark.parametrize(
    ("right", "phantoms", "failure"),
    [(36, 1, ""), (35, 0, "right is under its floor"), (38, 2, "phantoms is over its ceiling")],
)
def test_a_floor_spares_two_cases_of_44_and_no_more(right, phantoms, failure):
    found = failures(report_of(right, phantoms), floors.raised({}, report_of()))
    assert found == ([f"cases, depth, float32: {failure}"] if failure else [])


def test_a_floor_without_its_figure_fails_unless_the_set_was_skipped():
    limits, report = floors.raised({}, report_of()), report_of()
    report.outcomes[0].figures.pop()
    assert failures(report, limits) == ["cases, depth, float32: phantoms is missing"]
    assert failures(Report("a CPU", [], [Outcome(FRAMES, skipped="absent")]), limits) == []
    assert failures(Report("a CPU", [], [Outcome(FRAMES, error="a crash")]), {})


def test_floors_only_rise_unless_forced():
    first = floors.raised({"another": {"right": {"floor": 1}}}, report_of(38, 2))
    assert floors.raised(first, report_of(30, 5)) == first
    better = floors.raised(first, report_of(44, 0))
    assert better == first | {str(FRAMES): {"right": {"floor": 97.7}, "phantoms": {"ceiling": 1}}}
    assert floors.raised(better, report_of(38, 2), force=True) == first


def test_floors_are_not_taken_from_a_run_with_other_settings(tmp_path):
    Report("a CPU", ["answering.method=vlm"], []).save(tmp_path / "report.json")
    with pytest.raises(SystemExit, match="default settings"):
        floors.main([f"--report={tmp_path}/report.json", f"--floors={tmp_path}/floors.yaml"])


def test_every_committed_floor_belongs_to_a_set():
    assert floors.read_floors(floors.FLOORS).keys() <= {str(run.conditions) for run in RUNS}


def test_sets_are_found_across_folders_and_only_simulated_rooms_need_none(tmp_path):
    def scored(*folders, quick=False):
        return {str(run.conditions) for run in RUNS if not why_skipped(run, folders, quick)}

    always = {"simulated, depth, float32", "simulated, depth, bfloat16"}
    assert scored() == always
    assert scored(quick=True) == {"simulated, depth, float32"}
    (tmp_path / "one" / "kitchen").mkdir(parents=True)
    (tmp_path / "kitchen.requests.jsonl").touch()
    assert scored(tmp_path / "one") - always == {"views/kitchen, depth"}
    assert "requests/kitchen, depth, float32" in scored(tmp_path / "one", tmp_path)


def test_an_absent_set_is_skipped_by_name(tmp_path, capsys):
    assert main(["--data", str(tmp_path), "--sets", "nr3d", f"--report={tmp_path}/report.json"]) == 0
    assert "Skipped nr3d, true boxes: no data folder holds words." in capsys.readouterr().out


@pytest.mark.slow
def test_the_command_scores_the_product_and_fails_under_a_floor(tmp_path, capsys):
    chairs = [{"name": "chair", "centre": [x, 0, 0.4], "size": [0.5, 0.5, 0.8]} for x in (0, 2)]
    asked = {"kind": "counting", "question": "How many chairs are in this room?", "options": []}
    room = {"split": "val", "map": {"objects": chairs}, "cases": [asked | {"answer": n} for n in "23"]}
    write_lines(tmp_path / "words" / "vsi.jsonl", [room])
    limits = {"vsi, true boxes": {"all": {"floor": 50}, "counting": {"floor": 51}}}
    (tmp_path / "floors.yaml").write_text(json.dumps(limits))
    files = [f"--report={tmp_path}/report.json", f"--floors={tmp_path}/floors.yaml"]

    assert main(["--data", str(tmp_path), "--sets", "vsi", *files]) == 1
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "vsi true boxes - all 50.0 50.0 2" in lines
    assert lines[-1] == "FAILED vsi, true boxes: counting is under its floor."
    floors.main([*files, "--force"])
    assert not failures(Report.load(tmp_path / "report.json"), floors.read_floors(tmp_path / "floors.yaml"))
