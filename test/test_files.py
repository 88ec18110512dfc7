import pytest

from camcue_ros.files import replacing, write_whole


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def pieces():
        yield "half"
        raise OSError("the disk is full")

    path = tmp_path / "new folder" / "notes.txt"
    write_whole(path, ["old"])
    with pytest.raises(OSError, match="full"):
        write_whole(path, pieces())
    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [("notes.txt", "old")]


def test_what_a_killed_writer_left_is_cleared_for_that_file_alone(tmp_path):
    writers = [replacing(tmp_path / name) for name in ("a[1].txt", "a1.txt")]
    own, other = (writer.__enter__() for writer in writers)
    own.touch()
    other.touch()
    write_whole(tmp_path / "a[1].txt", ["new"])
    assert set(tmp_path.iterdir()) == {tmp_path / "a[1].txt", other}
