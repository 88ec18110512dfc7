import sys

import pytest
from support.benchmarks import picture, write_mindcube, write_mmsi

from camcue_ros.errors import DatasetError
from camcue_ros.offline.datasets.lettered import split_lettered
from camcue_ros.offline.datasets.mindcube import read_mindcube
from camcue_ros.offline.datasets.mmsi import read_mmsi
from camcue_ros.offline.evaluation.scores import score_chance


@pytest.mark.parametrize(
    ("text", "question", "options"),
    [
        ("Go from A. to B. Which way? A. Up B. Down", "Go from A. to B. Which way?", ("Up", "Down")),
        ("Where?\nA. On the TV. B. Down\nC. In the USA.", "Where?", ("On the TV.", "Down", "In the USA.")),
        ("Where? A. Up B. Down C. Up", "Where?", ("Up", "Down")),
    ],
)
def test_options_are_taken_out_of_the_question(text, question, options):
    assert split_lettered(text, "B", ".") == (question, options, "Down")


def test_mindcube_is_read_with_its_types_and_without_cameras(tmp_path):
    among, rotation = read_mindcube(write_mindcube(tmp_path))
    assert (among.type, rotation.type) == ("among", "rotation")
    assert among.question == "What is behind the kettle in image 2?"
    assert (among.options, among.answer) == (("A red chair", "Window", "Wall", "TV"), "Window")
    assert [shot.content() for shot in rotation.context] == [picture(1), picture(2)]
    assert among.context[1] is rotation.context[0]  # or training would hold its tokens twice
    assert among.sample().cameras == () and among.target is None


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"gt_answer": "E"}, "line 2 .* its answer is 'E'"),
        ({"question": "Where is it?"}, "line 2 .* lists no options"),
        ({"images": []}, "line 2 .* lists no images"),
        ({"images": ["gone.png"]}, "names the image gone.png"),
    ],
)
def test_a_faulty_mindcube_record_is_named(tmp_path, fault, message):
    with pytest.raises(DatasetError, match=message):
        read_mindcube(write_mindcube(tmp_path, [{}, fault]))


def test_mmsi_is_read_in_the_papers_four_categories(tmp_path):
    pytest.importorskip("pyarrow")
    kinds = ["Positional Relationship (Cam.\u2013Obj.)", "Attribute (Meas.)", "Motion (Obj.)", "MSR"]
    examples = read_mmsi(write_mmsi(tmp_path, [{"question_type": kind} for kind in kinds]))
    assert [example.type for example in examples] == ["position", "attribute", "motion", "MSR"]
    first = examples[0]
    assert (first.id, first.question, first.answer) == ("0", "Which way did the camera go?", "Left, then up")
    assert first.options == ("Left, then up", "Right", "Back", "Nowhere")
    assert [image.shape for image in first.sample().images] == [(48, 64, 3)] * 2


def test_a_faulty_mmsi_file_is_explained(tmp_path):
    pytest.importorskip("pyarrow")
    with pytest.raises(DatasetError, match=r"question 1 .* no images"):
        read_mmsi(write_mmsi(tmp_path, [{}, {"images": None}]))
    (tmp_path / "text.parquet").write_text("not a table")
    with pytest.raises(DatasetError, match="Cannot read"):
        read_mmsi(tmp_path / "text.parquet")


def test_mmsi_without_pyarrow_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(DatasetError, match=r"\[train\]"):
        read_mmsi(tmp_path / "MMSI_Bench.parquet")


def test_mindcubes_translation_is_scored_but_not_in_the_overall_figure(tmp_path):
    moved = {"id": "translation_group003_q1", "question": "Did I move left? A. Yes B. No"}
    chance = score_chance(read_mindcube(write_mindcube(tmp_path, [{}, moved])), seed=0)
    assert (chance.accuracy.value, chance.accuracy_by_type["translation"].value) == (25, 50)
