"""Agreement with the original model, stage by stage, on its results for random weights."""

import json

import numpy as np
import pytest
import torch

from camcue_ros.config import Settings, override
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.rays import plucker_rays
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.models.lvsm.checkpoint import load_network
from camcue_ros.models.lvsm.inputs import normalise_poses, square_camera, square_image
from camcue_ros.models.lvsm.model import Lvsm
from camcue_ros.models.lvsm.network import LvsmNetwork, LvsmShape

SIZE, PATCH = 32, 8


@pytest.fixture(scope="module")
def case(shared):
    with np.load(shared / "lvsm" / "case.npz") as arrays:
        return dict(arrays)


def raw_cameras(case):
    """LVSM puts pixel centres at halves, and ROS at whole coordinates."""
    height, width = case["raw_images"].shape[1:3]
    return [
        Intrinsics(width, height, fx, fy, cx - 0.5, cy - 0.5)
        for fx, fy, cx, cy in case["raw_fxfycxcy"].tolist()
    ]


def assert_agrees(ours, theirs):
    np.testing.assert_allclose(np.asarray(ours), theirs, rtol=0, atol=1e-5)


def test_every_stage_agrees(case, shared):
    images = np.stack([square_image(image, SIZE, PATCH) for image in case["raw_images"]]) / np.float32(255)
    assert_agrees(images.transpose(0, 3, 1, 2), case["images"])

    cameras = [square_camera(camera, SIZE, PATCH) for camera in raw_cameras(case)]
    assert_agrees([[each.fx, each.fy, each.cx + 0.5, each.cy + 0.5] for each in cameras], case["fxfycxcy"])

    poses = normalise_poses(case["c2w"])
    assert_agrees(poses, case["c2w_normalised"])
    assert_agrees(normalise_poses(case["c2w"][:4]), case["c2w_normalised_inputs_only"])

    rays = np.stack([plucker_rays(pose, camera) for pose, camera in zip(poses, cameras, strict=True)])
    assert_agrees(rays.transpose(0, 3, 1, 2), case["plucker"])

    network, tokens = load_network(shared / "lvsm" / "tiny.pt"), []
    network.transformer_input_layernorm.register_forward_pre_hook(lambda _, inputs: tokens.append(inputs[0]))
    for stage in (network.transformer_input_layernorm, *network.transformer_blocks):
        stage.register_forward_hook(lambda _, inputs, output: tokens.append(output))
    output = network(torch.from_numpy(images), torch.from_numpy(rays))
    for ours, name in zip(tokens, ("embedded", "normed", "block0", "block1"), strict=True):
        assert_agrees(ours, case[f"tokens_{name}"])
    assert_agrees(output.permute(2, 0, 1), case["output"])


def test_raw_frames_give_the_reference_picture(case, shared):
    values = {
        "synthesis.lvsm_checkpoint": str(shared / "lvsm" / "tiny.pt"),
        "synthesis.lvsm_resolution": SIZE,
    }
    model = Lvsm(override(Settings(device="cpu"), values))
    cameras = raw_cameras(case)
    frames = [
        PosedFrame(stamp_ns=0, image=image, intrinsics=camera, camera_pose=pose)
        for image, camera, pose in zip(case["raw_images"], cameras, case["c2w"], strict=False)
    ]
    image, _ = model.render(frames, case["c2w"][-1], cameras[-1])
    assert np.abs(image - case["output"].transpose(1, 2, 0) * 255).max() < 0.51


def test_the_full_size_keys_and_shapes_agree(shared):
    with torch.device("meta"):
        shapes = {key: list(weight.shape) for key, weight in LvsmNetwork(LvsmShape()).state_dict().items()}
    assert shapes == json.loads((shared / "lvsm" / "keys.json").read_text())
