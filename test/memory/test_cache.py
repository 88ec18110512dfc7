import numpy as np

from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.keyframe import Keyframe


def fetch(folder, value, shade=0, model="model"):
    """What a new process would get, if computing gave `value`."""
    image = np.full((2, 2, 3), shade, np.uint8)
    keyframe = Keyframe(
        id=0, stamp_ns=0, image=image, intrinsics=Intrinsics(2, 2, 1, 1, 1, 1), camera_pose=np.eye(4)
    )
    return AttachmentCache(folder).get(keyframe, model, lambda: {"value": np.array(value)})["value"]


def test_work_is_reused_for_the_same_pixels_and_model_only(tmp_path):
    assert fetch(tmp_path, 1) == fetch(tmp_path, 2) == 1
    assert fetch(tmp_path, 3, shade=9) == 3
    assert fetch(tmp_path, 4, model="other") == 4


def test_a_damaged_file_is_computed_again(tmp_path):
    fetch(tmp_path, 1)
    (path,) = tmp_path.rglob("*.npz")
    path.write_bytes(path.read_bytes()[:40])
    assert fetch(tmp_path, 2) == fetch(tmp_path, 3) == 2


def test_an_unwritable_folder_warns_and_the_work_goes_on(tmp_path, caplog):
    (tmp_path / "file").touch()
    assert fetch(tmp_path / "file", 5) == 5
    assert "cache_folder" in caplog.text
