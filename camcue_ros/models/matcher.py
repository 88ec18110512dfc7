"""SigLIP: how well a picture matches a phrase. A second opinion, from other training than the detector's."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import cv2
import numpy as np
import torch
import torch.nn.functional as F

from camcue_ros.geometry.arrays import Array, Image
from camcue_ros.models.encoder import Encoder
from camcue_ros.models.hub import REVISIONS
from camcue_ros.models.runtime import model_errors
from camcue_ros.models.streams import in_streams

_SETTING = "detector.verifier"
_TEXT_BATCH = 64


class Matcher(Encoder):
    def load(self) -> None:
        _ = self._model

    def encode_images(self, images: Sequence[Image]) -> list[Array]:
        self.load()
        return list(map(self.encode_image, images)) if self.on_gpu else in_streams(self.encode_image, images)

    @torch.inference_mode()
    def encode_image(self, image: Image) -> Array:
        """A vector whose product with a row of `encode_text` is that text's logit, up to a constant."""
        model = self._model
        side = model.config.vision_config.image_size
        shrinking = max(image.shape[:2]) > side
        pixels = cv2.resize(
            image, (side, side), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
        )
        batch = torch.from_numpy(pixels.astype(np.float32) / 127.5 - 1).permute(2, 0, 1)[None]
        with model_errors(f"run the verifier {self.name}", _SETTING):
            pooled = model.vision_model(batch.to(model.device)).pooler_output[0]
            return (F.normalize(pooled, dim=-1) * model.logit_scale.exp()).cpu().numpy()

    @torch.inference_mode()
    def encode_text(self, texts: Sequence[str]) -> Array:
        """(len(texts), width) unit vectors."""
        model = self._model
        length = model.config.text_config.max_position_embeddings
        with model_errors(f"run the verifier {self.name}", _SETTING):
            # SigLIP reads its last position, so every text is padded to the length that it was trained on.
            tokens = self._tokenizer(
                list(texts), padding="max_length", truncation=True, max_length=length, return_tensors="pt"
            )["input_ids"].to(model.device)
            pooled = torch.cat([model.text_model(part).pooler_output for part in tokens.split(_TEXT_BATCH)])
            return F.normalize(pooled, dim=-1).cpu().numpy()

    @cached_property
    def _model(self) -> Any:
        from transformers import AutoModel

        with model_errors(f"load the verifier {self.name}", _SETTING):
            model = AutoModel.from_pretrained(
                self.name,
                revision=REVISIONS.get(self.name),
                dtype=torch.float32,
                use_safetensors=True,
                trust_remote_code=False,
            )
            if model.config.model_type != "siglip":
                raise ValueError(f"it is a {model.config.model_type} model, not SigLIP")
            self._set_precision(model.vision_model)
            return model.to(self.device).eval()

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import PreTrainedTokenizerFast

        # The generic class reads tokenizer.json, so sentencepiece is not needed.
        return PreTrainedTokenizerFast.from_pretrained(self.name, revision=REVISIONS.get(self.name))
