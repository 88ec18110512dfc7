"""RTAB-Map's exports and nerfstudio's folders, laid out as those programs write them."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation
from support.bags import millimetres
from support.messages import CAMERA, MOUNT, SECOND, START, distorted_rays, frame_at, look

from camcue_ros.backend.local import open_pipeline
from camcue_ros.config import Settings, override
from camcue_ros.errors import NoFramesError, RecordingError
from camcue_ros.geometry.poses import OPTICAL_TO_BODY, camera_at, invert, make_pose, pose_to_values
from camcue_ros.memory.rolling import rolled
from camcue_ros.recordings.sources import read_frames, remember
from camcue_ros.sensors.axes import OPTICAL_IN

# Once round the room, looking down by varying amounts, while autofocus changes the focal length.
FRAMES = [
    frame_at(
        camera_at((np.cos(2 * n), np.sin(2 * n), 1.4), 0.55 * n, -0.3 - 0.3 * (n % 3)),
        START + n * SECOND // 4,
        replace(CAMERA, fx=CAMERA.fx + n, fy=CAMERA.fy + n),
    )
    for n in range(12)
]
SIDEWAYS = [rolled(frame, 1) for frame in FRAMES]
Y_UP = make_pose(Rotation.from_euler("x", -90, degrees=True).as_matrix(), (0, 0, 0))
ASKEW = make_pose(Rotation.from_euler("xyz", (70, -40, 25), degrees=True).as_matrix(), (0, 0, 0))


def read(folder, **changes):
    return list(read_frames(folder, override(Settings(), {f"input.{k}": v for k, v in changes.items()})))


def assert_same(frames, expected=FRAMES, has_depth=True):
    for got, wanted in zip(frames, expected, strict=True):
        np.testing.assert_allclose(got.camera_pose, wanted.camera_pose, atol=1e-4)
        np.testing.assert_allclose(got.intrinsics.matrix, wanted.intrinsics.matrix, atol=1e-4)
        assert np.abs(got.image - wanted.image.astype(float)).mean() < 4
        assert np.abs(got.depth / wanted.depth - 1).mean() < 0.02 if has_depth else got.depth is None


def save_pictures(frame, image, depth):
    """A phone's depth has fewer pixels than its colour."""
    coarse = look(frame.camera_pose, frame.intrinsics.with_width(frame.intrinsics.width // 2).directions())[1]
    for path, pixels in ((image, frame.image), (depth, millimetres(coarse))):
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(path, quality=95)


def edit(path, change):
    path.write_text(change(path.read_text()))


# RTAB-Map


def save_calibration(path, camera, mount):
    """The images are rectified, and so are described by P alone."""
    path.parent.mkdir(exist_ok=True)
    file = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    plain = {"camera_name": path.stem, "image_width": camera.width, "image_height": camera.height}
    for name, value in (plain | {"distortion_model": "plumb_bob"}).items():
        file.write(name, value)
    for name, matrix in {
        "camera_matrix": replace(camera, fx=camera.fx * 1.1).matrix,
        "distortion_coefficients": np.array([[-0.2, 0.05, 0, 0, 0]]),
        "projection_matrix": camera.matrix @ np.eye(3, 4),
        "local_transform": mount[:3],
    }.items():
        file.write(name, matrix)
    file.release()
    edit(path, lambda text: text.replace(" !!opencv-matrix", "").replace("   dt: d\n", ""))


def export(folder, prefix="room_", poses="camera_poses", frame="camera", by_id=False, form=11, frames=FRAMES):
    rows = ["#timestamp x y z qx qy qz qw" + " id" * (form == 11)]
    for number, each in enumerate(frames):
        node, stamp = 3 * number + 1, f"{each.stamp_ns / SECOND:f}"
        name = node if by_id else stamp
        save_pictures(each, folder / f"{prefix}rgb/{name}.jpg", folder / f"{prefix}depth/{name}.png")
        save_calibration(folder / f"{prefix}calib/{name}.yaml", each.intrinsics, MOUNT)
        pose = each.camera_pose @ (np.eye(4) if frame == "camera" else invert(MOUNT))
        if form == 1:
            pose = make_pose(Rotation.from_euler("z", -np.pi / 2).as_matrix(), (0, 0, 0)) @ pose
            pose = pose @ OPTICAL_TO_BODY
        values = pose[:3].ravel() if form == 0 else [float(stamp), *pose_to_values(pose)]
        rows.append(" ".join(f"{value:f}" for value in values) + f" {node}" * (form == 11))
    if form == 11:
        rows.append(f"{START / SECOND:f} 9 9 9 0 0 0 1 -5")  # a landmark
    (folder / f"{prefix}{poses}.txt").write_text("\n".join(rows) + "\n")
    return folder


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"by_id": True},
        {"form": 10},
        {"poses": "poses", "frame": "robot"},
        {"prefix": "my [flat]_rgb_"},
        {"frames": SIDEWAYS},
        {"prefix": "", "poses": "poses", "by_id": True},
        {"prefix": "", "poses": "poses", "frame": "robot"},
    ],
    ids=",".join,
)
def test_rtabmaps_exports_read_back(tmp_path, layout):
    frames = read(export(tmp_path, **layout))
    assert_same(frames)
    assert [frame.stamp_ns for frame in frames] == [frame.stamp_ns for frame in FRAMES]


def test_the_main_windows_export_has_one_calibration(tmp_path):
    frames = [frame_at(frame.camera_pose, frame.stamp_ns) for frame in FRAMES]
    export(tmp_path, "", frames=frames, by_id=True)
    (tmp_path / "calib/1.yaml").rename(tmp_path / "calibration.yaml")
    shutil.rmtree(tmp_path / "calib")
    assert_same(read(tmp_path), frames)


def test_a_stereo_export_gives_its_left_images(tmp_path):
    export(tmp_path)
    (tmp_path / "room_rgb").rename(tmp_path / "room_left")
    (tmp_path / "room_depth").rename(tmp_path / "room_right")
    for path in list((tmp_path / "room_calib").iterdir()):
        path.rename(path.with_name(f"{path.stem}_left.yaml"))
    assert_same(read(tmp_path), has_depth=False)


def test_nodes_without_stamps_stay_apart_and_images_without_poses_are_counted(tmp_path, caplog):
    export(tmp_path, by_id=True, frames=[replace(frame, stamp_ns=0) for frame in FRAMES])
    shutil.copy(tmp_path / "room_rgb/1.jpg", tmp_path / "room_rgb/2.jpg")
    assert len({frame.frame_key for frame in read(tmp_path)}) == len(FRAMES)
    assert "Skipped 1 images" in caplog.text


@pytest.mark.parametrize(
    ("layout", "words"),
    [
        ({"form": 0}, "line 2.*--poses_format 11"),
        ({"form": 1}, "which frame and axes"),
        ({"form": 1, "poses": "poses", "frame": "robot"}, "which frame and axes"),
        ({"form": 1, "poses": "poses", "frame": "robot", "prefix": ""}, "which frame and axes"),
        ({"form": 10, "by_id": True}, "No image.*is named by"),
        ({"poses": "scan_poses"}, "no room_camera_poses.txt.*--poses_camera"),
    ],
)
def test_poses_that_could_be_misread_are_refused(tmp_path, layout, words):
    with pytest.raises(RecordingError, match=words):
        read(export(tmp_path, **layout))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: export(path, "hall_"), "several exports"),
        (lambda path: (path / "room_calib/1.yaml").rename(path / "room_calib/1_0.yaml"), "several cameras"),
        (lambda path: (path / "room_calib/1.yaml").unlink(), "no 1.yaml"),
        (lambda path: edit(path / "room_poses.txt", lambda text: text + "nan 0 0 0 0 0 0 1 7\n"), "line 15"),
        (
            lambda path: edit(path / "room_calib/1.yaml", lambda text: text.partition("local_")[0]),
            "where its camera is",
        ),
    ],
)
def test_a_broken_export_says_why(tmp_path, spoil, words):
    spoil(export(tmp_path, poses="poses", frame="robot", by_id=True))
    with pytest.raises(RecordingError, match=words):
        read(tmp_path)


def test_a_database_is_told_how_to_be_exported(tmp_path):
    (tmp_path / "room.db").write_bytes(b"SQLite format 3\0")
    with pytest.raises(RecordingError, match="rtabmap-export --images"):
        read(tmp_path / "room.db")


# nerfstudio


def capture(folder, frames=FRAMES, world=None, unit=1.0, has_depth=True, axes="opengl", **shared):
    entries = []
    for number, frame in enumerate(frames):
        camera, image, depth = frame.intrinsics, f"./images/{number}.jpg", f"depth\\{number}.png"
        save_pictures(frame, folder / image, folder / f"depth/{number}.png")
        pose = (np.eye(4) if world is None else world) @ frame.camera_pose @ OPTICAL_IN[axes]
        pose[:3, 3] /= unit
        entry = {"w": camera.width, "h": camera.height, "fl_x": camera.fx, "fl_y": camera.fy}
        entry |= {"cx": camera.cx, "cy": camera.cy}
        entry |= {"file_path": image, "transform_matrix": pose.tolist()}
        entries.append(entry | {"depth_file_path": depth} if has_depth else entry)
    (folder / "transforms.json").write_text(json.dumps({**shared, "frames": entries[::-1]}))
    return folder


def change_frames(folder, change):
    listing = json.loads((folder / "transforms.json").read_text())
    listing["frames"] = [frame | change(frame) for frame in listing["frames"]]
    (folder / "transforms.json").write_text(json.dumps(listing))


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"world": Y_UP},
        {"frames": SIDEWAYS},
        {"frames": SIDEWAYS, "world": Y_UP},
        {"frames": SIDEWAYS, "orientation_override": "none", "camera_model": "OPENCV"},
        {"has_depth": False, "world": Y_UP},
    ],
    ids=",".join,
)
def test_a_phones_capture_reads_back_upright(tmp_path, layout):
    assert_same(read(capture(tmp_path, **layout)), has_depth=layout.get("has_depth", True))


@pytest.mark.parametrize("world", [None, Y_UP])
def test_up_is_found_without_turning(tmp_path, world):
    frames = [frame_at(camera_at((0, 0.2 * n, 1.4), 0.0, -0.4)) for n in range(3)]
    assert_same(read(capture(tmp_path, frames, world)), frames)


def test_opencvs_axes_are_refused_until_they_are_named(tmp_path):
    with pytest.raises(RecordingError, match=r"input\.camera_axes to optical"):
        read(capture(tmp_path, axes="optical"))
    assert_same(read(tmp_path, camera_axes="optical"))


@pytest.mark.parametrize(
    "mark", [{"applied_transform": np.eye(3, 4).tolist()}, {"aabb_scale": 16}, {"k1": 0, "has_depth": False}]
)
def test_a_reconstruction_needs_its_scale_and_is_then_levelled(tmp_path, mark):
    capture(tmp_path, world=ASKEW, unit=0.25, **mark)
    with pytest.raises(RecordingError, match=r"divide them by 8, and set input\.pose_scale"):
        read(tmp_path)
    frames = read(tmp_path, pose_scale=0.25)
    turn = FRAMES[0].camera_pose @ invert(frames[0].camera_pose)
    np.testing.assert_allclose(turn[2], [0, 0, 1, 0], atol=1e-6)  # only the heading is unknown
    assert_same([replace(f, camera_pose=turn @ f.camera_pose) for f in frames], has_depth=False)


def test_a_reconstructions_depth_is_used_once_it_has_a_unit(tmp_path, caplog):
    change_frames(capture(tmp_path), lambda frame: {"colmap_im_id": 1})
    assert read(tmp_path, pose_scale=1)[0].depth is None and "input.depth_scale" in caplog.text
    assert_same(read(tmp_path, pose_scale=1, depth_scale=0.001))


def test_a_reconstruction_that_never_turns_has_no_known_up(tmp_path):
    capture(tmp_path, [frame_at(camera_at((0, n, 1.4), 0.0, -0.5)) for n in range(3)], ASKEW, aabb_scale=1)
    with pytest.raises(RecordingError, match="which way is up"):
        read(tmp_path, pose_scale=1)


def test_poses_in_another_unit_than_the_depth_get_no_answer(tmp_path):
    frames = [frame_at(camera_at((np.cos(2 * n), np.sin(2 * n), 1.4), 0.25 * n, -0.3)) for n in range(24)]
    pipeline = open_pipeline(capture(tmp_path, frames, unit=0.5) / "transforms.json", Settings())
    with pytest.raises(NoFramesError, match=r"input\.pose_scale"):
        pipeline.scene()


@pytest.mark.parametrize(
    ("fields", "model", "coefficients"),
    [
        ({"k1": -0.2, "k2": 0.05, "k3": 0.1, "p1": 0.02}, "plumb_bob", (-0.2, 0.05, 0.02, 0, 0.1)),
        ({"distortion_params": [-0.2, 0.05, 0.1, 0, 0.02, 0]}, "plumb_bob", (-0.2, 0.05, 0.02, 0, 0.1)),
        ({"camera_model": "OPENCV_FISHEYE", "k1": 0.1, "k4": 0.2}, "equidistant", (0.1, 0, 0, 0.2)),
    ],
)
def test_a_lens_is_undone(tmp_path, fields, model, coefficients):
    pose = FRAMES[0].camera_pose
    image, depth = look(pose, distorted_rays(CAMERA, model, coefficients))
    capture(tmp_path, [frame_at(pose, image=image)], **fields)
    Image.fromarray(millimetres(depth)).save(tmp_path / "depth/0.png")
    (frame,) = read(tmp_path)
    assert_same([frame], [frame_at(pose, camera=frame.intrinsics)])


def test_depth_may_be_an_array_and_a_bad_one_costs_only_its_own_frame(tmp_path, caplog):
    change_frames(capture(tmp_path), lambda frame: {"depth_file_path": frame["file_path"] + ".npy"})
    arrays = [frame.depth[..., None] * 1000 for frame in FRAMES]
    arrays[:3] = np.array([{}]), FRAMES[1].depth.T, np.zeros(3)
    for number, array in enumerate(arrays):
        np.save(tmp_path / f"images/{number}.jpg.npy", array)
    (tmp_path / "images/3.jpg.npy").write_bytes(b"")
    frames = read(tmp_path)
    assert_same(frames[:4], FRAMES[:4], has_depth=False)
    assert_same(frames[4:], FRAMES[4:])
    assert "Depth is 72x96 and colour 96x72" in caplog.text


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"file_path": "../other/0.jpg"}, "leads out of the folder"),
        ({"depth_file_path": "/other/0.png"}, "leads out of the folder"),
        ({"file_path": "a\0b"}, "not a file's name"),
        ({"file_path": 7}, "not a file's name"),
        ({"file_path": "~/0.jpg"}, "No frame can be read.*/~/0.jpg"),
        ({"transform_matrix": np.diag([2, 2, 2, 1]).tolist()}, "without scaling"),
        ({"transform_matrix": np.diag([1, 1, -1, 1]).tolist()}, "mirroring"),
        ({"transform_matrix": FRAMES[0].camera_pose.T.tolist()}, "fourth row"),
        ({"transform_matrix": None}, "rows of four"),
        ({"camera_model": "EQUIRECTANGULAR"}, "'EQUIRECTANGULAR' is not supported"),
        ({"k4": 0.1}, "with k4"),
        ({"fl_x": "wide"}, "cannot be read"),
        ({"fl_x": 0}, "focal length"),
    ],
)
def test_a_bad_frame_is_named(tmp_path, fields, words):
    change_frames(capture(tmp_path), lambda frame: fields)
    with pytest.raises(RecordingError, match=words):
        remember(tmp_path, Settings())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{", "not JSON"),
        ("[]", "no list"),
        ('{"frames": [1]}', "no list"),
        ('{"frames": [{}]}', "has no 'tr"),
    ],
)
def test_a_bad_listing_is_named(tmp_path, text, words):
    (tmp_path / "transforms.json").write_text(text)
    with pytest.raises(RecordingError, match=words):
        remember(tmp_path, Settings())
