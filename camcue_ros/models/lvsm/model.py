"""LVSM loaded on a device, from frames to a picture."""

import logging
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from camcue_ros.config import Settings
from camcue_ros.errors import SettingError
from camcue_ros.geometry.arrays import Array, Image, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.models.image_cache import ImageCache
from camcue_ros.models.lvsm.checkpoint import find_checkpoint, load_network
from camcue_ros.models.lvsm.inputs import network_cameras, square_image
from camcue_ros.models.lvsm.network import LvsmNetwork
from camcue_ros.models.runtime import choose_device, model_errors, plain_dtype, upload

LICENCE = "Drawn with LVSM: non-commercial use only (CC BY-NC-SA 4.0)."
_SETTING = "synthesis.lvsm_checkpoint"
_SQUARE_BYTES = 32 * 10**6  # 160 keyframes at 256 pixels
_log = logging.getLogger(__name__)


class Lvsm:
    def __init__(self, settings: Settings, network: LvsmNetwork | None = None) -> None:
        """Without `network`, it loads the weights, downloading them if need be."""
        name = settings.synthesis.lvsm_checkpoint
        self.view_count = settings.synthesis.lvsm_views
        self._device = choose_device(settings.device)
        self._size = settings.synthesis.lvsm_resolution or (512 if "512" in Path(name).name else 256)
        if network is None:
            network = load_network(find_checkpoint(name))
            _state_licence()
        self._patch = network.shape.patch
        if self._size % self._patch:
            raise SettingError(
                f"synthesis.lvsm_resolution is {self._size}. Give a multiple of {self._patch}."
            )
        # It was trained in bfloat16, which GPUs before Ampere only emulate.
        self._bfloat16 = plain_dtype(self._device) == torch.bfloat16
        for layer in network.modules():
            if self._bfloat16 and isinstance(layer, nn.Linear):
                layer.bfloat16()  # or autocast would, for every picture
        with model_errors("load LVSM", _SETTING):
            self._network = network.to(self._device)
        self._squares = ImageCache(_SQUARE_BYTES)

    def warm_up(self) -> None:
        """On a GPU, draw once, so that the first query does not pay for choosing kernels."""
        if self._device.type == "cuda":
            camera = Intrinsics.from_field_of_view(self._size, self._size, 1.0)
            image = np.zeros((self._size, self._size, 3), np.uint8)
            frame = PosedFrame(stamp_ns=0, image=image, intrinsics=camera, camera_pose=np.eye(4))
            self.render([frame] * self.view_count, np.eye(4), camera)

    def render(
        self, frames: Sequence[PosedFrame], camera_pose: Pose, intrinsics: Intrinsics
    ) -> tuple[Image, Intrinsics]:
        """The central square of what the camera would see, and that square's intrinsics."""
        poses, squares = network_cameras(frames, camera_pose, intrinsics, self._size, self._patch)
        with model_errors("run LVSM", _SETTING), torch.inference_mode():
            images = torch.stack([self._squares.get(frame.image, self._square) for frame in frames])
            rays = device_rays(poses, squares, self._device)
            with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bfloat16):
                colours = self._network(images / 255, rays)
            return (colours.float() * 255).round().byte().cpu().numpy(), squares[-1]

    def forget_images(self) -> None:
        self._squares.clear()

    def _square(self, image: Image) -> Tensor:
        return upload(torch.from_numpy(square_image(image, self._size, self._patch).copy()), self._device)


def device_rays(camera_poses: Array, cameras: Sequence[Intrinsics], device: torch.device) -> Tensor:
    """`plucker_rays` of square cameras of one size, stacked. NumPy takes as long over them as a GPU draws."""
    poses = upload(torch.from_numpy(camera_poses).float(), device)
    lenses = upload(torch.tensor([[[each.cx, each.cy], [each.fx, each.fy]] for each in cameras]), device)
    steps = torch.arange(cameras[0].width, device=device)
    x, y = ((steps - lenses[:, 0, :, None]) / lenses[:, 1, :, None]).float().unbind(1)
    right, down, forward, origin = poses[:, None, None, :3].unbind(-1)
    directions = F.normalize(x[:, None, :, None] * right + y[:, :, None, None] * down + forward, dim=-1)
    return torch.cat([torch.linalg.cross(origin, directions), directions], -1)


@cache
def _state_licence() -> None:
    _log.warning(
        "LVSM's released weights are for non-commercial use (CC BY-NC-SA 4.0). "
        "Set synthesis.method to reprojection to do without them."
    )
