"""OWL-ViT, split in two: an image is encoded once, and each phrase then costs a matrix product."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import cv2
import numpy as np
import torch
import torch.nn.functional as F

from camcue_ros.geometry.arrays import Array, Image
from camcue_ros.memory.keyframe import Attachment
from camcue_ros.models.hub import REVISIONS
from camcue_ros.models.runtime import choose_device, model_errors

_SETTING = "detector.model"
_CLIP_MEAN = np.array([0.48145466, 0.4578275, 0.40821073], np.float32)
_CLIP_STD = np.array([0.26862954, 0.26130258, 0.27577711], np.float32)


class Detector:
    """Loads on first use."""

    def __init__(self, model: str, device: str) -> None:
        self.name = model
        self._device_name = device

    @torch.inference_mode()
    def encode_image(self, image: Image) -> Attachment:
        """One candidate per patch: `boxes` (left, top, right, bottom, as fractions), and what scores them.

        A phrase's logit is `(embeddings @ phrase + shift) * scale`.
        """
        model = self._model
        side = model.config.vision_config.image_size
        canvas = _pad_to_square(image) if model.config.model_type == "owlv2" else image
        pixels = cv2.resize(canvas, (side, side), interpolation=cv2.INTER_CUBIC).astype(np.float32)
        batch = torch.from_numpy((pixels / 255 - _CLIP_MEAN) / _CLIP_STD).permute(2, 0, 1)[None]
        with model_errors(f"run the detector {self.name}", _SETTING):
            grid = model.image_embedder(batch.to(model.device))[0]
            features = grid.flatten(1, 2)
            centres, sizes = (
                model.box_predictor(features, grid)[0].cpu().numpy().reshape(-1, 2, 2).swapaxes(0, 1)
            )
            head = model.class_head
            stretch = np.tile(np.divide(canvas.shape[1::-1], image.shape[1::-1]), 2)
            boxes = np.hstack([centres - sizes / 2, centres + sizes / 2]) * stretch
            return {
                "boxes": boxes.clip(0, 1).astype(np.float32),
                "embeddings": F.normalize(head.dense0(features[0]), dim=-1).half().cpu().numpy(),
                "shift": head.logit_shift(features[0])[:, 0].cpu().numpy(),
                "scale": (F.elu(head.logit_scale(features[0])) + 1)[:, 0].cpu().numpy(),
            }

    @torch.inference_mode()
    def encode_text(self, texts: Sequence[str]) -> Array:
        """(len(texts), width) unit vectors."""
        model = self._model
        length = model.config.text_config.max_position_embeddings
        with model_errors(f"run the detector {self.name}", _SETTING):
            tokens = self._tokenizer(
                list(texts), padding=True, truncation=True, max_length=length, return_tensors="pt"
            ).to(model.device)
            towers = getattr(model, model.config.model_type)
            pooled = towers.text_model(tokens["input_ids"], tokens["attention_mask"]).pooler_output
            return F.normalize(towers.text_projection(pooled), dim=-1).cpu().numpy()

    @cached_property
    def _model(self) -> Any:
        from transformers import AutoModelForZeroShotObjectDetection

        device = choose_device(self._device_name)
        with model_errors(f"load the detector {self.name}", _SETTING):
            model = AutoModelForZeroShotObjectDetection.from_pretrained(
                self.name, revision=REVISIONS.get(self.name), use_safetensors=True, trust_remote_code=False
            )
            if model.config.model_type not in ("owlvit", "owlv2"):
                raise ValueError(f"it is a {model.config.model_type} model, not OWL-ViT or OWLv2")
            return model.to(device).eval()

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(
            self.name, revision=REVISIONS.get(self.name), trust_remote_code=False, split_special_tokens=True
        )


def _pad_to_square(image: Image) -> Image:
    height, width = image.shape[:2]
    side = max(height, width)
    return np.pad(image, ((0, side - height), (0, side - width), (0, 0)))
