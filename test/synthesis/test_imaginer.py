import logging
import os
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support.lvsm import write_tiny_lvsm
from support.panels import CAMERA, FLOOR, WALL, at, make_view, photograph, psnr, view_of

from camcue_ros.config import Settings, override
from camcue_ros.errors import CheckpointError, NoFramesError, OutOfMemoryError
from camcue_ros.models.lvsm.inputs import square_camera, square_image
from camcue_ros.models.lvsm.model import Lvsm, _state_licence
from camcue_ros.models.lvsm.network import LvsmNetwork
from camcue_ros.synthesis import imaginer as imaginer_module
from camcue_ros.synthesis.imaginer import Imaginer
from camcue_ros.synthesis.reprojection import reproject
from camcue_ros.synthesis.synthesiser import LastDrawn, Synthesiser
from camcue_ros.synthesis.trust import WithheldTest

ROOM = [WALL, FLOOR]
VIEWS = tuple(view_of(ROOM, at(x=-0.2, y=y)) for y in (-0.5, -0.2, 0.1, 0.4, 0.7))


def make_imaginer(values):
    return Imaginer(override(Settings(), {"device": "cpu", **values}))


def imagine(values=None, views=VIEWS, pose=None):
    imaginer, pose = make_imaginer(values or {}), at() if pose is None else pose
    scene = SimpleNamespace(views=views, camera=CAMERA)
    imagination = imaginer.imagine(scene, pose, imaginer.select(scene, pose))
    return imagination, imagination.details


@pytest.fixture
def tiny(tmp_path):
    return write_tiny_lvsm(tmp_path)


@pytest.fixture
def as_if_cuda(monkeypatch):
    monkeypatch.setattr(imaginer_module, "_runs_on_cuda", lambda device: True)


def test_a_cpu_uses_reprojection_and_says_so():
    imagination, details = imagine({"synthesis.reprojection_views": 3})
    assert (imagination.method, len(imagination.context_views)) == ("reprojection", 3)
    assert imagination.trust > 0.95
    assert float(details["view_coverage"]) > 0.95
    assert "CUDA" in details["lvsm_skipped"]


def test_trust_falls_with_coverage():
    half, none = (imagine(pose=at(yaw=yaw))[0].trust for yaw in (45, 180))
    assert 0.2 < half < 0.6
    assert none == 0


def test_frames_that_contradict_each_other_are_not_trusted():
    rng = np.random.default_rng(0)
    blocks = [rng.integers(0, 256, (6, 8, 3), np.uint8).repeat(12, 0).repeat(12, 1) for _ in VIEWS]
    views = [
        make_view(image, view.depth, view.camera_pose) for image, view in zip(blocks, VIEWS, strict=True)
    ]
    imagination, details = imagine(views=views)
    assert float(details["view_coverage"]) > 0.95
    assert imagination.trust < 0.2


@pytest.mark.slow
def test_wrong_depth_costs_more_trust_far_from_the_frames():
    poses = [at(y=y) for y in np.arange(-1.2, 1.3, 0.1)]
    views = [
        make_view(image, depth / 2, pose, measured=False)
        for pose in poses
        for image, depth in [photograph([WALL], pose)]
    ]
    plain = Synthesiser("reprojection", 10, reproject)
    near, far = (WithheldTest().psnr(plain, views, views, pose, CAMERA.width) for pose in (at(), at(x=-1.1)))
    assert near > far + 6


def test_a_lone_frame_is_untested(tiny, as_if_cuda):
    _, details = imagine(tiny, views=VIEWS[:1], pose=VIEWS[0].camera_pose)
    assert details["withheld_psnr_reprojection"] == details["withheld_psnr_lvsm"] == "untested"


@pytest.mark.parametrize(("method", "pictures"), [("reprojection", 1), ("auto", 2)])
def test_no_picture_is_reprojected_twice_or_in_vain(method, pictures, tiny, as_if_cuda, monkeypatch):
    drawn = []

    def spy(*given, device):
        drawn.append(given)
        return reproject(*given)

    monkeypatch.setattr(imaginer_module, "reproject", spy)
    imagine({**tiny, "synthesis.method": method})
    assert len(drawn) == pictures


def test_the_last_picture_serves_only_the_same_views_and_camera():
    render, asked = LastDrawn(lambda *_: object()), (VIEWS, at(), CAMERA)
    assert render(*asked) is render(list(VIEWS), at(), CAMERA)
    for other in (
        (VIEWS[1:], at(), CAMERA),
        (VIEWS, at(x=0.1), CAMERA),
        (VIEWS, at(), CAMERA.with_width(48)),
    ):
        assert render(*asked) is not render(*other)


def test_the_withheld_frame_is_withheld_and_its_score_kept_until_the_views_change():
    given = []
    spy = Synthesiser("spy", 9, lambda views, *camera: given.append(set(views)) or reproject(views, *camera))
    test = WithheldTest()
    for views in (VIEWS, list(VIEWS), VIEWS[1:]):
        test.psnr(spy, views, views, VIEWS[2].camera_pose, CAMERA.width)
    assert given == [set(VIEWS) - {VIEWS[2]}, set(VIEWS[1:]) - {VIEWS[2]}]


def test_no_frames_is_a_named_error():
    with pytest.raises(NoFramesError):
        imagine(views=())


def test_lvsm_by_name_is_used_however_poor_and_the_view_keeps_the_cameras_size_and_angle(tiny):
    imagination, details = imagine({**tiny, "synthesis.method": "lvsm"})
    view, (real, depth) = imagination.view, photograph(ROOM, at())
    assert (imagination.method, view.intrinsics) == ("lvsm", CAMERA)
    assert view.image.shape[:2] == view.seen.shape == view.depth.shape == (CAMERA.height, CAMERA.width)
    assert np.isclose(view.depth, depth, rtol=0.05).mean() > 0.95
    side = (CAMERA.width - CAMERA.height) // 2
    assert psnr(view.image[:, :side], real[:, :side]) > 30 > 20 > psnr(view.image, real)
    assert float(details["withheld_psnr_lvsm"]) < 22
    assert "non-commercial" in details["view_licence"] == view.licence


def draw_perfectly(monkeypatch, size):
    """Make LVSM as good as a square of that size can be. The list gains how many frames it is given."""
    given = []

    def render(self, frames, camera_pose, intrinsics):
        given.append(len(frames))
        image = square_image(photograph(ROOM, camera_pose, intrinsics)[0], size, 8)
        return image, square_camera(intrinsics, size, 8)

    monkeypatch.setattr(Lvsm, "render", render)
    return given


def test_lvsms_square_lies_where_it_belongs(tiny, monkeypatch):
    given = draw_perfectly(monkeypatch, 64)
    imagination, _ = imagine({**tiny, "synthesis.method": "lvsm", "synthesis.lvsm_views": 2})
    assert psnr(imagination.view.image, photograph(ROOM, at())[0]) > 35
    assert set(given) == {2}


def test_what_lvsm_invents_is_blurred(tiny):
    view = imagine({**tiny, "synthesis.method": "lvsm"}, pose=at(yaw=50))[0].view
    steps = np.abs(np.diff(view.image.astype(int), axis=1))
    assert not view.seen[:, :12].any()
    assert steps[:, :10].max() < 6 < steps[28:44, 72:80].mean()


def test_auto_prefers_reprojection_to_a_poor_lvsm(tiny, as_if_cuda):
    imagination, details = imagine(tiny)
    assert imagination.method == "reprojection"
    assert float(details["withheld_psnr_lvsm"]) < 30 < float(details["withheld_psnr_reprojection"])


def test_a_square_of_few_pixels_does_not_win_by_being_compared_small(tiny, as_if_cuda, monkeypatch):
    """The wall has detail that a picture of 96 pixels cannot hold, and that reprojection keeps."""
    camera, wall = CAMERA.with_width(384), np.random.default_rng(0).normal(0, 20, (288, 384, 1))
    pose = at()
    smooth, depth = photograph([WALL], pose, camera)
    real = np.clip(smooth + wall, 0, 255).astype(np.uint8)
    # The second frame is shaded, which is all that is left of reprojection's error in a small copy.
    shaded = np.clip(real + np.linspace(-8, 8, 384)[:, None], 0, 255).astype(np.uint8)
    views = [make_view(image, depth, pose, camera) for image in (real, shaded)]

    def render(self, frames, camera_pose, intrinsics):
        withheld = next((v for v in views if v.keyframe not in frames), views[0])
        return square_image(withheld.image, 96, 8), square_camera(intrinsics, 96, 8)

    monkeypatch.setattr(Lvsm, "render", render)
    imagination = make_imaginer(tiny).imagine(SimpleNamespace(views=views, camera=camera), pose, views)
    assert imagination.method == "reprojection" and "view_licence" not in imagination.details


def test_auto_prefers_a_faithful_lvsm(tiny, as_if_cuda, monkeypatch):
    draw_perfectly(monkeypatch, 96)
    views = [replace(view, depth=view.depth * 0.3, measured=False) for view in VIEWS]
    imagination, details = imagine(tiny, views)
    assert imagination.method == "lvsm", details


def test_missing_weights_fall_back_only_under_auto(tmp_path, as_if_cuda, caplog):
    values = {"synthesis.lvsm_checkpoint": str(tmp_path / "absent.pt")}
    imagination, details = imagine(values)
    assert imagination.method == "reprojection"
    assert "absent.pt" in details["lvsm_skipped"]
    assert "absent.pt" in caplog.text
    with pytest.raises(CheckpointError, match=r"absent\.pt"):
        imagine({**values, "synthesis.method": "lvsm"})


def test_a_full_gpu_falls_back_only_under_auto(tiny, as_if_cuda, monkeypatch):
    def exhausted(*inputs):
        raise torch.cuda.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(LvsmNetwork, "forward", exhausted)
    imagination, details = imagine(tiny)
    assert imagination.method == "reprojection"
    assert "out of memory" in details["lvsm_skipped"]
    with pytest.raises(OutOfMemoryError):
        imagine({**tiny, "synthesis.method": "lvsm"})


def test_the_licence_is_logged_once(tiny, as_if_cuda, caplog):
    _state_licence.cache_clear()
    with caplog.at_level(logging.WARNING):
        make_imaginer(tiny).load()
        make_imaginer(tiny).load()
    assert caplog.text.count("non-commercial") == 1


@pytest.mark.slow
def test_reprojection_and_trust_need_no_torch():
    code = (
        "import sys, camcue_ros.synthesis.reprojection, camcue_ros.synthesis.trust;"
        "print('torch' in sys.modules)"
    )
    path = {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | path, text=True) == "False\n"
    )
