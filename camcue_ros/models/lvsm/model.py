"""LVSM loaded on a device, from frames to a picture."""

import logging
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch

from camcue_ros.config import Settings
from camcue_ros.errors import SettingError
from camcue_ros.geometry.arrays import Image, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.rays import plucker_rays
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.models.lvsm.checkpoint import find_checkpoint, load_network
from camcue_ros.models.lvsm.inputs import normalise_poses, square_camera, square_image
from camcue_ros.models.runtime import choose_device, model_errors

_SETTING = "synthesis.lvsm_checkpoint"
_log = logging.getLogger(__name__)


class Lvsm:
    def __init__(self, settings: Settings) -> None:
        """Loads the weights, downloading them if need be."""
        name = settings.synthesis.lvsm_checkpoint
        self._views = settings.synthesis.lvsm_views
        self._device = choose_device(settings.device)
        self._size = settings.synthesis.lvsm_resolution or (512 if "512" in Path(name).name else 256)
        network = load_network(find_checkpoint(name))
        self._patch = network.shape.patch
        if self._size % self._patch:
            raise SettingError(
                f"synthesis.lvsm_resolution is {self._size}. Give a multiple of {self._patch}."
            )
        # It was trained in bfloat16, which GPUs before Ampere only emulate.
        self._bfloat16 = (
            self._device.type == "cuda" and torch.cuda.get_device_capability(self._device)[0] >= 8
        )
        with model_errors("load LVSM", _SETTING):
            self._network = network.to(self._device)
        _state_licence()

    def warm_up(self) -> None:
        """On a GPU, draw once, so that the first query does not pay for choosing kernels."""
        if self._device.type == "cuda":
            camera = Intrinsics.from_field_of_view(self._size, self._size, 1.0)
            image = np.zeros((self._size, self._size, 3), np.uint8)
            frame = PosedFrame(stamp_ns=0, image=image, intrinsics=camera, camera_pose=np.eye(4))
            self.render([frame] * self._views, np.eye(4), camera)

    def render(
        self, frames: Sequence[PosedFrame], camera_pose: Pose, intrinsics: Intrinsics
    ) -> tuple[Image, Intrinsics]:
        """The central square of what the camera would see, and that square's intrinsics."""
        images = np.stack([square_image(frame.image, self._size, self._patch) for frame in frames])
        cameras = [*(frame.intrinsics for frame in frames), intrinsics]
        squares = [square_camera(camera, self._size, self._patch) for camera in cameras]
        poses = normalise_poses(np.stack([*(frame.camera_pose for frame in frames), camera_pose]))
        rays = np.stack([plucker_rays(pose, square) for pose, square in zip(poses, squares, strict=True)])
        with (
            model_errors("run LVSM", _SETTING),
            torch.inference_mode(),
            torch.autocast(self._device.type, torch.bfloat16, enabled=self._bfloat16),
        ):
            colours = self._network(
                torch.from_numpy(images).to(self._device) / 255, torch.from_numpy(rays).to(self._device)
            )
            return (colours.float() * 255).round().byte().cpu().numpy(), squares[-1]


@cache
def _state_licence() -> None:
    _log.warning(
        "LVSM's released weights are for non-commercial use (CC BY-NC-SA 4.0). "
        "Set synthesis.method to reprojection to do without them."
    )
