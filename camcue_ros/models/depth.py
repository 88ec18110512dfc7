"""A network that tells near from far in a single image."""

from functools import cached_property
from typing import Any

import torch
from transformers import AutoImageProcessor, AutoModelForDepthEstimation

from camcue_ros.geometry.arrays import Array, Image
from camcue_ros.models.runtime import choose_device, model_errors

_SETTING = "depth.model"


class DepthModel:
    """A hub id or a folder that transformers loads as a depth estimator. It loads on first use."""

    def __init__(self, name: str, device: str) -> None:
        self.name = name
        self._device = device

    @torch.inference_mode()
    def predict(self, image: Image) -> Array:
        """A map of the image's size: depth or inverse depth, as the model has it, in its own units."""
        processor, model = self._parts
        with model_errors("estimate depth", _SETTING):
            inputs = processor(images=image, input_data_format="channels_last", return_tensors="pt")
            outputs = model(**inputs.to(model.device))
            (result,) = processor.post_process_depth_estimation(outputs, target_sizes=[image.shape[:2]])
            return result["predicted_depth"].float().cpu().numpy()

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        with model_errors(f"load the depth model {self.name}", _SETTING):
            processor = AutoImageProcessor.from_pretrained(self.name, trust_remote_code=False)
            model = AutoModelForDepthEstimation.from_pretrained(
                self.name, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
            )
            return processor, model.to(choose_device(self._device)).eval()
