from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from support.lvsm import TINY, random_weights, write_tiny_lvsm
from support.panels import CAMERA, WALL, at, make_view, photograph, psnr, view_of

from camcue_ros.config import Settings, override
from camcue_ros.errors import CheckpointError, SettingError
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import make_pose
from camcue_ros.models.lvsm import checkpoint
from camcue_ros.models.lvsm.checkpoint import RELEASED, find_checkpoint, load_network
from camcue_ros.models.lvsm.inputs import normalise_poses, square_camera, square_image
from camcue_ros.models.lvsm.model import Lvsm
from camcue_ros.models.lvsm.network import LvsmNetwork, LvsmShape

FRAMES = [view_of([WALL], at(y=y, yaw=-10 * y)).keyframe for y in (-0.5, 0.1, 0.6)]
MLP = "transformer_blocks.1.mlp.mlp.0.weight"
UPSIDE_DOWN = np.diag([-1.0, -1, 1, 1])


def load(values):
    return Lvsm(override(Settings(device="cpu"), values))


def saved(folder, content):
    torch.save(content, folder / "weights.pt")
    return folder / "weights.pt"


def test_the_full_size_is_the_released_one():
    with torch.device("meta"):
        weights = LvsmNetwork(LvsmShape()).state_dict()
    assert (len(weights), sum(weight.numel() for weight in weights.values())) == (197, 170_795_520)


@pytest.mark.parametrize("size", [(160, 120), (120, 160), (100, 100), (211, 97), (49, 49)])
def test_the_squares_camera_takes_the_squares_picture(size):
    camera = Intrinsics(*size, 90, 95, size[0] / 2 + 3, size[1] / 2 - 4)
    image = square_image(photograph([WALL], at(), camera)[0], 64, 8)
    assert psnr(image, photograph([WALL], at(), square_camera(camera, 64, 8))[0]) > 48


@pytest.mark.parametrize(
    "poses",
    [
        [at(), at(), at()],
        [at(), at(x=1e-9, yaw=30)],
        [at(), at(x=2, yaw=180)],
        [at(yaw=yaw) for yaw in (0, 120, 240)],
        [at(), at(y=1) @ UPSIDE_DOWN],
        [at(pitch=-45), at(yaw=180, pitch=-45)],
    ],
    ids=["coincident", "all but coincident", "opposed", "a ring", "upside down", "down along forward"],
)
def test_degenerate_cameras_stay_rigid_and_bounded(poses):
    result = normalise_poses(np.stack(poses))
    rotations = result[:, :3, :3]
    assert np.allclose(rotations[0].T @ rotations[-1], poses[0][:3, :3].T @ poses[-1][:3, :3])
    assert np.allclose(np.linalg.det(rotations), 1)
    apart = np.linalg.norm(poses[0][:3, 3] - poses[-1][:3, 3]) > 0.1
    assert np.abs(result[:, :3, 3]).max() == pytest.approx(apart / 1.35, abs=1e-6)


def test_the_picture_depends_on_the_pose_but_not_on_the_world_frame_or_the_order(tmp_path):
    model = load(write_tiny_lvsm(tmp_path))
    image, _ = model.render(FRAMES, at(), CAMERA)
    world = make_pose(Rotation.from_rotvec([0.3, -1, 2]).as_matrix(), (4e5, -2e6, 7))
    moved = [make_view(frame.image, frame.depth, world @ frame.camera_pose).keyframe for frame in FRAMES]
    assert psnr(model.render(moved[::-1], world @ at(), CAMERA)[0], image) > 60
    assert psnr(model.render(FRAMES, at(yaw=25), CAMERA)[0], image) < 40


def test_a_training_checkpoint_loads_without_its_extras(tmp_path):
    weights = {key: weight.bfloat16() for key, weight in random_weights().items()}
    content = {
        "model": weights | {"loss_computer.vgg.0": torch.ones(3)},
        "optimizer": {"state": {}},
        "step": 7,
    }
    network = load_network(saved(tmp_path, content))
    assert network.shape == TINY
    for key, weight in network.state_dict().items():
        assert weight.dtype == torch.float32
        assert torch.equal(weight, weights[key].float())


def test_a_part_that_lvsm_lacks_is_left_out_and_named(tmp_path, caplog):
    network = load_network(saved(tmp_path, {"model": random_weights() | {"critic.weight": torch.ones(2)}}))
    assert network.shape == TINY and "critic.weight" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({MLP: None}, f"1 missing, such as {MLP}"),
        ({MLP.replace("weight", "bias"): torch.ones(128)}, "1 unexpected, such as transformer_blocks"),
        ({MLP: torch.ones(2, 2)}, f"1 of the wrong shape, such as {MLP}"),
        ({MLP: torch.full((128, 32), torch.nan)}, f"1 not finite, such as {MLP}"),
        ({"image_token_decoder.1.weight": None}, "another model"),
        ({MLP: "text"}, "tensors"),
    ],
)
def test_mismatched_weights_are_named(tmp_path, change, message):
    weights = {key: value for key, value in (random_weights() | change).items() if value is not None}
    with pytest.raises(CheckpointError, match=message):
        load_network(saved(tmp_path, {"model": weights}))


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_truncated_file_is_refused(tmp_path, kept):
    path = saved(tmp_path, {"model": random_weights()})
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(CheckpointError, match="damaged"):
        load_network(path)


def test_objects_are_never_unpickled(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    with pytest.raises(CheckpointError, match="Python objects"):
        load_network(saved(tmp_path, {"model": random_weights(), "extra": Touch()}))
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize(("name", "size"), list(zip(RELEASED, (256, 512), strict=True)))
def test_a_released_name_is_downloaded_and_sets_the_resolution(tmp_path, monkeypatch, name, size):
    path = saved(tmp_path, {"model": random_weights(LvsmShape(16, 16, 1, 32))})
    monkeypatch.setattr(checkpoint, "hf_hub_download", lambda *file: {("coast01/LVSM", name): path}[file])
    image, camera = load({"synthesis.lvsm_checkpoint": name}).render(FRAMES[:1], at(), CAMERA)
    assert image.shape == (camera.height, camera.width, 3) == (size, size, 3)


def test_a_failed_download_says_what_to_do(monkeypatch):
    def offline(*file):
        raise ConnectionError

    monkeypatch.setattr(checkpoint, "hf_hub_download", offline)
    with pytest.raises(CheckpointError, match=r"Could not download.*synthesis\.lvsm_checkpoint"):
        find_checkpoint(RELEASED[0])


def test_the_resolution_must_be_whole_patches(tmp_path):
    with pytest.raises(SettingError, match="multiple of 8"):
        load(write_tiny_lvsm(tmp_path) | {"synthesis.lvsm_resolution": 30})
