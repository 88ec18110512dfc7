import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from support.box_room import FLOOR, ROOM, draw, keyframe_at, share_within

from camcue_ros.config import Settings, override
from camcue_ros.errors import ModelError
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at, make_pose
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.store import load_memory, save_memory
from camcue_ros.perception.depth import source as source_module
from camcue_ros.perception.depth.source import DepthSource
from camcue_ros.perception.scheduler import run
from camcue_ros.sim.drive import drive
from camcue_ros.sim.room import furnish


def new_source(folder=None, model=""):
    return DepthSource(override(Settings(), {"depth.model": model}), AttachmentCache(folder))


def walk(count=5, **options):
    poses = [camera_at((0.05 * i, 0.25 * i - 0.5, 0.5), 0.1 - 0.05 * i, -0.15) for i in range(count)]
    return [keyframe_at(number, pose, **options) for number, pose in enumerate(poses)]


def accuracy(views, tolerance=0.1):
    return np.mean([share_within(v.depth, draw(v.camera_pose, v.intrinsics)[1], tolerance) for v in views])


@pytest.fixture
def sweeps(monkeypatch):
    """The ids of the keyframes swept so far."""
    swept, sweep = [], source_module.sweep

    def counting(keyframe, neighbours):
        swept.append(keyframe.id)
        return sweep(keyframe, neighbours)

    monkeypatch.setattr(source_module, "sweep", counting)
    return swept


@pytest.mark.slow
def test_depth_comes_from_images_whose_exposure_differs():
    keyframes = [replace(k, image=(k.image * (1 - 0.4 * (k.id % 2))).astype(np.uint8)) for k in walk()]
    views = new_source().views(keyframes)
    assert [view.keyframe for view in views] == keyframes
    assert not any(view.measured for view in views)
    assert all(view.depth.dtype == np.float32 for view in views)
    assert accuracy(views) > 0.9


@pytest.mark.slow
def test_a_bare_stretch_of_wall_lies_in_the_wall():
    def bare(points):
        return (points[..., 0] > ROOM[1, 0] - 0.01) & (points[..., 1] > -0.6) & (points[..., 2] > FLOOR + 0.3)

    view = new_source().views(walk(bare=bare))[2]
    textured, truth = draw(view.camera_pose)
    region = (textured != view.image).any(-1)
    assert region.mean() > 0.2
    assert share_within(view.depth[region], truth[region], 0.1) > 0.9


@pytest.mark.slow
def test_a_saved_memory_opens_with_its_estimates_and_they_help_later_frames(sweeps, tmp_path):
    *frames, later = walk(4)
    memory = Memory(Settings().memory)
    memory.restore(frames)
    before = new_source().views(memory.snapshot().keyframes)
    save_memory(memory, tmp_path / "room.camcue", "map")
    load_memory(memory, tmp_path / "room.camcue", "map")
    sweeps.clear()
    source = new_source()
    after = source.views(memory.snapshot().keyframes)
    assert not sweeps and np.array_equal([view.depth for view in after], [view.depth for view in before])
    assert memory.add(later)
    assert accuracy(source.views(memory.snapshot().keyframes)[-1:]) > 0.8


def test_a_saved_memory_opens_with_its_holes_filled_and_keeps_only_the_filling(monkeypatch, tmp_path):
    frames, noise = walk(3, measured=True), np.random.default_rng(0)
    for frame in frames:
        frame.depth[:] += noise.normal(0, 0.005, frame.depth.shape)
        frame.depth[10:20, 10:20] = 0
    memory = Memory(Settings().memory)
    memory.restore(frames)
    before = new_source().views(memory.snapshot().keyframes)
    save_memory(memory, tmp_path / "room.camcue", "map")
    load_memory(memory, tmp_path / "room.camcue", "map")
    monkeypatch.delattr(source_module, "inpaint")
    for old, new in zip(before, new_source().views(memory.snapshot().keyframes), strict=True):
        assert new.depth[10:20, 10:20].all()
        np.testing.assert_array_equal(new.depth, old.depth)
        assert new.stored_depth.data.nbytes < new.keyframe.stored_depth.data.nbytes / 3


def test_measured_views_help_a_camera_of_another_kind(sweeps):
    other = Intrinsics(60, 70, 62, 66, 27, 37)
    keyframes = [*walk(2, measured=True), keyframe_at(9, camera_at((0, -0.1, 0.6), 0, -0.2), other)]
    views = new_source().views(keyframes)
    assert [view.measured for view in views] == [True, True, False]
    assert sweeps == [9]
    assert accuracy(views[2:]) > 0.9


def test_an_empty_depth_image_counts_as_none():
    keyframes = walk(2, measured=True)
    keyframes[0].depth[:] = 0
    view = new_source().views(keyframes)[0]
    assert not view.measured
    assert accuracy([view]) > 0.85


@pytest.mark.parametrize(
    "keyframes",
    [
        [],
        walk(1),
        [keyframe_at(i, camera_at((0, 0, 0.5), 0.2 * i)) for i in range(3)],
        [replace(k, image=np.zeros_like(k.image)) for k in walk(3)],
        [
            replace(k, image=np.random.default_rng(k.id).integers(8, 24, k.image.shape, np.uint8))
            for k in walk()
        ],
    ],
    ids=["none", "one frame", "pure rotation", "black", "dark and noisy"],
)
@pytest.mark.slow
def test_no_depth_is_invented_without_evidence(keyframes):
    views = new_source().views(keyframes)
    assert [view.depth.shape for view in views] == [keyframe.image.shape[:2] for keyframe in keyframes]
    assert not any(view.depth.any() for view in views)


@pytest.mark.parametrize("measured", [False, True])
@pytest.mark.parametrize("size", [(1, 1), (3, 2), (200, 2)])
def test_tiny_images_get_views(size, measured):
    views = new_source().views(walk(2, camera=Intrinsics.from_field_of_view(*size, 1.2), measured=measured))
    assert [view.depth.shape for view in views] == [size[::-1]] * 2


@pytest.mark.slow
def test_keyframes_arriving_one_by_one_are_prepared_in_the_background(sweeps):
    keyframes, source = walk(), new_source()
    for count in range(1, len(keyframes) + 1):
        list(run(source.stages(keyframes[:count])))
    done = len(sweeps)
    views = source.views(keyframes)
    assert len(sweeps) == done <= 2 * len(keyframes)
    assert accuracy(views[:1]) > 0.8  # it had no neighbours when it came
    assert accuracy(views) > 0.9


@pytest.mark.slow
def test_views_last_until_their_keyframes_move_or_go(sweeps):
    keyframes, source = walk(3), new_source()
    views = source.views(keyframes)
    elsewhere = keyframe_at(7, camera_at((-1, 0, 0.5), np.pi))
    assert source.views([*keyframes, elsewhere])[:3] == views

    shift = make_pose(np.eye(3), (1, 2, 0.5))
    moved = [replace(keyframe, camera_pose=shift @ keyframe.camera_pose) for keyframe in keyframes]
    after = source.views(moved)
    assert [view.keyframe for view in after] == moved
    assert after[1].depth is views[1].depth
    assert len(sweeps) == 3

    gone = [weakref.ref(keyframes[0].image), weakref.ref(after[0].depth)]
    source.views(moved[1:])
    del keyframes, views, after, moved
    gc.collect()
    assert [reference() for reference in gone] == [None, None]


@pytest.mark.slow
def test_sweeps_are_kept_on_disk_for_the_same_neighbours_only(tmp_path, sweeps):
    first, second = (new_source(tmp_path).views(walk(2)) for _ in range(2))
    assert sweeps == [0, 1]
    np.testing.assert_array_equal(first[0].depth, second[0].depth)
    one, other = walk(2)
    new_source(tmp_path).views(
        [one, replace(other, camera_pose=make_pose(np.eye(3), (0, 0.1, 0)) @ other.camera_pose)]
    )
    assert sweeps == [0, 1, 0, 1]


@pytest.mark.slow
def test_a_robot_with_a_low_camera_sees_a_furnished_room():
    frames = list(drive(furnish(5), Intrinsics.from_field_of_view(125, 125, np.radians(70)), 0.25, 50))
    keyframes = [Keyframe(id=number, **vars(frame) | {"depth": None}) for number, frame in enumerate(frames)]
    views = new_source().views(keyframes)
    assert np.mean([share_within(v.depth, f.depth, 0.25) for v, f in zip(views, frames, strict=True)]) > 0.8


@pytest.mark.slow
def test_a_depth_model_runs_once_a_keyframe_and_cannot_spoil_good_stereo(tmp_path):
    import torch
    import transformers

    torch.manual_seed(0)
    backbone = transformers.Dinov2Config(
        hidden_size=8,
        num_hidden_layers=2,
        num_attention_heads=2,
        out_indices=[1, 2],
        reshape_hidden_states=False,
    )
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=8,
        reassemble_factors=[2, 1],
        neck_hidden_sizes=[4, 4],
        fusion_hidden_size=4,
        head_hidden_size=4,
    )
    transformers.DepthAnythingForDepthEstimation(config).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(
        '{"image_processor_type": "DPTImageProcessor", "size": {"height": 56, "width": 56}}'
    )
    keyframes = walk()
    assert accuracy(new_source(model=str(tmp_path)).views(keyframes)) > 0.9
    assert all(any(str(tmp_path) in name for name in keyframe.attachments) for keyframe in keyframes)


@pytest.mark.slow
def test_a_good_prediction_fills_what_stereo_cannot(monkeypatch):
    def bare(points):
        return points[..., 1] > 0

    keyframes = walk(bare=bare)
    truth = {id(keyframe.image): draw(keyframe.camera_pose)[1] for keyframe in keyframes}
    monkeypatch.setattr(
        "camcue_ros.models.depth.DepthModel.predict", lambda _, image: 30 / truth[id(image)] + 2
    )
    alone, helped = (accuracy(new_source(model=model).views(keyframes), 0.05) for model in ("", "oracle"))
    assert helped > max(alone + 0.03, 0.9)


@pytest.mark.slow
def test_a_model_that_cannot_load_names_its_setting(tmp_path):
    source, keyframes = new_source(model=str(tmp_path)), walk(2)
    for _ in range(2):
        with pytest.raises(ModelError, match=r"depth\.model"):
            source.views(keyframes)


def test_holes_settle_to_the_same_depth_however_the_keyframes_came():
    random, keyframes = np.random.default_rng(0), []
    for keyframe in walk(8):
        depth = draw(keyframe.camera_pose, keyframe.intrinsics)[1].astype(np.float32)
        row, column = random.integers(0, np.array(depth.shape) // 2)
        depth[row : row + len(depth) // 3, column : column + len(depth) // 2] = 0
        keyframes.append(replace(keyframe, depth=depth, attachments={}))
    at_once, live = new_source().views(keyframes), new_source()

    def is_same():
        return all(np.array_equal(a.depth, b.depth) for a, b in zip(at_once, live.made, strict=True))

    for count in range(1, len(keyframes) + 1):
        list(run(live.stages(keyframes[:count], settling=False)))
    assert not is_same() and not live.is_finished
    list(run(live.stages(keyframes)))
    assert is_same() and live.is_finished
