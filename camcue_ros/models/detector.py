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
from camcue_ros.models.encoder import Encoder
from camcue_ros.models.hub import REVISIONS
from camcue_ros.models.runtime import model_errors
from camcue_ros.models.streams import in_streams

_SETTING = "detector.model"
_PATCH_SHARE = 0.52  # 640x480 in place of 768x768
_MOST_ASPECT = 2.0
_SIZE_BIAS = 0.37  # the share of it that shows, against the boxes from the full-size input
_CLIP_MEAN = np.array([0.48145466, 0.4578275, 0.40821073], np.float32)
_CLIP_STD = np.array([0.26862954, 0.26130258, 0.27577711], np.float32)


class Detector(Encoder):
    def load(self) -> None:
        _ = self._model

    def encode_images(self, images: Sequence[Image]) -> list[Attachment]:
        """One candidate per patch: `boxes` (left, top, right, bottom, as fractions), and what scores them.

        A phrase's logit is `(embeddings @ phrase + shift) * scale`.
        """
        if self.on_gpu:
            return self._encode_batch(images)
        self.load()
        return in_streams(lambda image: self._encode_batch([image])[0], images)

    @torch.inference_mode()
    def _encode_batch(self, images: Sequence[Image]) -> list[Attachment]:
        model = self._model
        canvases = [_pad_to_square(each) if model.config.model_type == "owlv2" else each for each in images]
        size, *other_sizes = set(map(self._input_size, canvases))
        if other_sizes:  # cameras of different shapes cannot share a batch
            return [self._encode_batch([image])[0] for image in images]
        pixels = np.stack([cv2.resize(each, size, interpolation=cv2.INTER_CUBIC) for each in canvases])
        batch = torch.from_numpy((pixels.astype(np.float32) / 255 - _CLIP_MEAN) / _CLIP_STD).permute(
            0, 3, 1, 2
        )
        with model_errors(f"run the detector {self.name}", _SETTING):
            grid = model.image_embedder(batch.to(model.device), interpolate_pos_encoding=True)[0]
            features, head = grid.flatten(1, 2), model.class_head
            centres, sizes = model.box_predictor(features, grid, interpolate_pos_encoding=True).chunk(2, -1)
            # The head adds a bias for each patch's corner and size, and was trained with smaller ones.
            trained = model.config.vision_config.image_size // model.config.vision_config.patch_size
            patches = torch.tensor([grid.shape[2], grid.shape[1]], device=grid.device)
            centres = centres - (1 / patches - 1 / trained) / 2
            sizes = torch.sigmoid(torch.logit(sizes) - _SIZE_BIAS * torch.log((trained - 1) / (patches - 1)))
            boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], -1).cpu().numpy()
            embeddings = F.normalize(head.dense0(features), dim=-1).half().cpu().numpy()
            shift = head.logit_shift(features)[..., 0].cpu().numpy()
            scale = (F.elu(head.logit_scale(features)) + 1)[..., 0].cpu().numpy()
        for row, canvas, image in zip(boxes, canvases, images, strict=True):
            row *= np.tile(np.divide(canvas.shape[1::-1], image.shape[1::-1]), 2)
        return [
            {"boxes": boxes[n].clip(0, 1), "embeddings": embeddings[n], "shift": shift[n], "scale": scale[n]}
            for n in range(len(images))
        ]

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

    def _input_size(self, image: Image) -> tuple[int, int]:
        """OWLv2 gets the square that it was trained on, and OWL-ViT fewer patches, in the image's shape.

        It is the same on every device, since the map's thresholds were set at this size.
        """
        config = self._model.config.vision_config
        if self._model.config.model_type == "owlv2":
            return config.image_size, config.image_size
        patches = _PATCH_SHARE * (config.image_size / config.patch_size) ** 2
        aspect = np.clip(image.shape[1] / image.shape[0], 1 / _MOST_ASPECT, _MOST_ASPECT)
        columns = round(np.sqrt(patches * aspect))
        return columns * config.patch_size, round(patches / columns) * config.patch_size

    @cached_property
    def _model(self) -> Any:
        from transformers import AutoModelForZeroShotObjectDetection

        with model_errors(f"load the detector {self.name}", _SETTING):
            model = AutoModelForZeroShotObjectDetection.from_pretrained(
                self.name,
                revision=REVISIONS.get(self.name),
                dtype=torch.float32,
                use_safetensors=True,
                trust_remote_code=False,
            )
            if model.config.model_type not in ("owlvit", "owlv2"):
                raise ValueError(f"it is a {model.config.model_type} model, not OWL-ViT or OWLv2")
            self._set_precision(getattr(model, model.config.model_type).vision_model)
            return model.to(self.device).eval()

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
