import json
from pathlib import Path

import pytest

from camcue_ros.cli.batch import MAX_BYTES, MAX_LINE_LENGTH, MAX_LINES, read_batch
from camcue_ros.cli.output import OutputFolder
from camcue_ros.errors import InvalidQueryError


@pytest.fixture
def read(tmp_path):
    def requests(text):
        (tmp_path / "batch.jsonl").write_bytes(text.encode())
        return read_batch(tmp_path / "batch.jsonl")

    return requests


def test_a_file_as_windows_saves_it_gives_the_same_queries(read):
    first = {
        "id": "a",
        "viewpoint": "café\u2028door",
        "question": "Is it?",
        "options": ["Yes", "No"],
        "note": 1,
    }
    second = {"camera_pose": [1, 2, 3, 0, 0, 0, 2], "viewpoint": None}
    one, two = read(f"\ufeff{json.dumps(first, ensure_ascii=False)}  \r\n \r\n{json.dumps(second)}")
    assert (one.id, one.query.viewpoint, one.query.options) == ("a", "café\u2028door", ("Yes", "No"))
    assert (two.id, two.query.camera_pose[:3, 3].tolist()) == (3, [1, 2, 3])


@pytest.mark.parametrize(
    ("line", "identity", "message"),
    [
        ("on the sofa", 1, "not JSON"),
        pytest.param("[" * 100_000, 1, "not JSON", id="deep"),
        ("[1]", 1, "not a JSON object"),
        ('{"id": NaN, "viewpoint": "x"}', 1, "The id"),
        ('{"id": "a"}', "a", "viewpoint is empty"),
        ('{"id": 0, "viewpoint": 5}', 0, "not text"),
        ('{"viewpoint": "\\ud800"}', 1, "not valid Unicode"),
        ('{"viewpoint": "x", "Question": "y"}', 1, "Did you mean 'question'"),
        ('{"viewpoint": "x", "question": "y", "options": "Yes"}', 1, "not a list"),
        ('{"camera_pose": [0, 0, NaN, 0, 0, 0, 1]}', 1, "not a pose"),
        ('{"camera_pose": {"x": 1}}', 1, "not a pose"),
    ],
)
def test_a_malformed_line_is_refused_alone(read, line, identity, message):
    wrong, right = read(line + '\n{"viewpoint": "at the desk"}\n')
    assert isinstance(wrong.query, InvalidQueryError) and wrong.id == identity
    assert str(wrong.query).startswith("Line 1: ") and message in str(wrong.query)
    assert right.query.viewpoint == "at the desk"


def test_labels_stay_in_the_folder_and_overwrite_nothing(tmp_path):
    labels = ["../up", "/etc/a", "a", "a", "a-2", "a.view", "", "..", "\0", "𠀀" * 300]
    paths = [
        OutputFolder(tmp_path / "out").write(label, {".view.png": label.encode()})[0] for label in labels
    ]
    assert {path.parent for path in paths} == {tmp_path / "out"}
    assert [Path(path).read_bytes().decode() for path in paths] == labels


@pytest.mark.parametrize(
    ("text", "message"),
    [(" " * (MAX_BYTES + 1), "over 16 MiB"), ("{}\n" * (MAX_LINES + 1), "over 100,000 lines")],
    ids=["bytes", "lines"],
)
def test_a_file_past_a_limit_is_refused_whole(read, text, message):
    with pytest.raises(InvalidQueryError, match=message):
        read(text)


def test_a_line_past_its_limit_is_refused_alone(read):
    line = json.dumps({"viewpoint": "at the desk", "note": "x" * MAX_LINE_LENGTH})
    long, short = read(line + '\n{"viewpoint": "at the desk"}')
    assert "over 100,000 characters" in str(long.query) and short.query.viewpoint == "at the desk"
