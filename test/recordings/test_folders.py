import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image
from support.bags import camera_pose_at, millimetres
from support.messages import CAMERA, SECOND, START, frame_at, look

from camcue_ros.config import Settings, override
from camcue_ros.errors import RecordingError
from camcue_ros.geometry.poses import pose_to_values
from camcue_ros.recordings.folder import read_camera_info
from camcue_ros.recordings.sources import read_frames, remember
from camcue_ros.recordings.tum import write_tum

FRAMES = [
    frame_at(camera_pose_at(stamp), stamp) for stamp in range(START + 1, START + SECOND, SECOND // 3 + 1)
]
TEXT_FILES = ("rgb.txt", "depth.txt", "groundtruth.txt", "camera_info.yaml")


@pytest.fixture
def tum(tmp_path):
    write_tum(tmp_path / "tum", FRAMES)
    return tmp_path / "tum"


def edit(path, change):
    path.write_bytes(change(path.read_text()).encode())


def assert_reads_back(folder, **options):
    for read, written in zip(read_frames(folder, Settings(), **options), FRAMES, strict=True):
        assert (read.stamp_ns, read.intrinsics) == (written.stamp_ns, written.intrinsics)
        assert np.array_equal(read.image, written.image)
        np.testing.assert_allclose(read.camera_pose, written.camera_pose, atol=1e-3)
        np.testing.assert_allclose(read.depth, written.depth, atol=1.1e-4)


@pytest.mark.parametrize(
    "change",
    [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "  \r\n\r\n"), lambda text: text.rstrip()],
)
def test_tum_round_trip_however_the_text_is_saved(tum, change):
    for name in TEXT_FILES:
        edit(tum / name, change)
    assert_reads_back(tum)


def test_tum_as_downloaded(tum, tmp_path):
    calibration = (tum / "camera_info.yaml").rename(tmp_path / "kinect.yaml")
    edit(tum / "depth.txt", lambda text: text.replace("100.000000001 ", "100.015 "))
    stamps = range(START - 3_000_000, START + SECOND, SECOND // 100)
    rows = (f"{s / 1e9:.4f} {' '.join(map(str, pose_to_values(camera_pose_at(s))))}\n" for s in stamps)
    (tum / "groundtruth.txt").write_text("".join(rows))
    with pytest.raises(RecordingError, match="--camera-info"):
        remember(tum, Settings())
    assert_reads_back(tum, camera_info=calibration)


def test_calibration_echoed_from_a_topic(tum):
    k = CAMERA.matrix.ravel().tolist()
    (tum / "camera_info.yaml").write_text(
        f"header:\n  frame_id: eye\nheight: 72\nwidth: 96\nd: []\nk: {k}\n---\n"
    )
    assert_reads_back(tum)


def test_depth_can_be_ignored(tum):
    assert [f.depth for f in read_frames(tum, override(Settings(), {"input.use_depth": False}))] == [None] * 3


def test_bad_files_cost_only_their_own_frames(tum, caplog):
    images, depths = sorted((tum / "rgb").iterdir()), sorted((tum / "depth").iterdir())
    images[0].write_bytes(images[0].read_bytes()[:200])
    depths[1].unlink()
    assert [frame.depth is None for frame in read_frames(tum, Settings())] == [True, False]
    assert "corrupt" in caplog.text and depths[1].name in caplog.text


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda tum: edit(tum / "groundtruth.txt", lambda text: text + "101 1 2 3\n"), "line 5.*tx ty tz"),
        (lambda tum: edit(tum / "rgb.txt", lambda text: text + "soon rgb/a.png\n"), "line 5"),
        (lambda tum: edit(tum / "rgb.txt", lambda text: text + "nan rgb/a.png\n"), "line 5"),
        (lambda tum: edit(tum / "rgb.txt", lambda text: text.replace("\n100.", "\n900.")), "same clock"),
        (lambda tum: edit(tum / "camera_info.yaml", lambda text: "fx: 500"), "camera_matrix"),
        (lambda tum: edit(tum / "camera_info.yaml", lambda text: ""), "camera_matrix"),
        (lambda tum: (tum / "groundtruth.txt").unlink(), "groundtruth.txt: No such file"),
        (lambda tum: shutil.rmtree(tum / "rgb"), "No frame can be read"),
        (lambda tum: (tum / "rgb.txt").unlink(), "is not a recording"),
        (shutil.rmtree, "No such file"),
    ],
)
def test_refusals_say_why(tum, spoil, words):
    spoil(tum)
    with pytest.raises(RecordingError, match=words):
        remember(tum, Settings())


def test_two_calibrations_do_not_share_a_tum_folder(tmp_path):
    with pytest.raises(RecordingError, match="one calibration"):
        write_tum(tmp_path, [FRAMES[0], replace(FRAMES[1], intrinsics=replace(CAMERA, fx=50))])


def test_scannet(tmp_path):
    depth_camera = replace(CAMERA.with_width(64), fx=42, fy=42)
    for name in ("color", "depth", "pose", "intrinsic"):
        (tmp_path / name).mkdir()
    for kind, camera in (("color", CAMERA), ("depth", depth_camera)):
        np.savetxt(tmp_path / f"intrinsic/intrinsic_{kind}.txt", np.pad(camera.matrix, (0, 1)))
    for number, frame in zip((2, 5, 10), FRAMES, strict=True):
        Image.fromarray(frame.image).save(tmp_path / f"color/{number}.jpg", quality=95)
        depth = look(frame.camera_pose, depth_camera.directions())[1]
        Image.fromarray(millimetres(depth)).save(tmp_path / f"depth/{number}.png")
        np.savetxt(
            tmp_path / f"pose/{number}.txt", np.full((4, 4), -np.inf) if number == 5 else frame.camera_pose
        )
    for read, written in zip(read_frames(tmp_path, Settings()), FRAMES[::2], strict=True):
        assert read.intrinsics == CAMERA and np.allclose(read.camera_pose, written.camera_pose)
        assert np.abs(read.image - written.image.astype(float)).mean() < 3
        assert np.abs(read.depth / written.depth - 1).mean() < 0.01


@pytest.mark.parametrize("listing", ["", "# timestamp filename\n", None])
def test_depth_that_is_not_listed_is_found_by_its_names(tum, listing, caplog):
    (tum / "depth.txt").unlink()
    if listing is not None:
        (tum / "depth.txt").write_text(listing)
    assert_reads_back(tum)
    assert "matched by their names" in caplog.text


def test_an_empty_depth_list_is_named_and_colour_alone_is_not(tmp_path, caplog):
    write_tum(tmp_path, [replace(frame, depth=None) for frame in FRAMES])
    assert len(remember(tmp_path, Settings())) and not caplog.text
    (tmp_path / "depth.txt").touch()
    assert len(remember(tmp_path, Settings())) and "depth.txt lists no depth" in caplog.text


def test_a_dark_first_image_of_12_bits_has_the_gain_of_the_rest(tum):
    levels = dict(zip(sorted((tum / "rgb").iterdir()), (200, 4000, 900), strict=True))
    for path, level in levels.items():
        Image.fromarray(np.full((CAMERA.height, CAMERA.width), level, np.uint16)).save(path)
    assert [frame.image.max() for frame in read_frames(tum, Settings())] == [12, 250, 56]


@pytest.mark.parametrize("names", [("camera_matrix", "distortion_coefficients"), ("M1", "D1")])
def test_opencvs_calibration_file_is_read(tmp_path, names):
    matrix = np.array([[500.0, 0, 320], [0, 510, 240], [0, 0, 1]])
    file = cv2.FileStorage(str(tmp_path / "camera.yml"), cv2.FILE_STORAGE_WRITE)
    for name, value in zip(
        ("image_width", "image_height", *names), (640, 480, matrix, np.zeros((5, 1))), strict=True
    ):
        file.write(name, value)
    file.release()
    _, camera = read_camera_info(tmp_path / "camera.yml").undistort(np.zeros((480, 640, 3), np.uint8))
    np.testing.assert_allclose(camera.matrix, matrix)
