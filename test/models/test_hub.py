import huggingface_hub
import numpy as np
import pytest
import transformers

from camcue_ros.config import Settings
from camcue_ros.errors import ModelError
from camcue_ros.models.backbones.choosing import best_that_fits
from camcue_ros.models.backbones.loading import load_backbone
from camcue_ros.models.detector import Detector, _pad_to_square
from camcue_ros.models.hub import fetch_model
from camcue_ros.models.matcher import Matcher
from camcue_ros.models.runtime import choose_device


@pytest.mark.slow
def test_the_default_models_are_asked_for_at_a_fixed_commit(monkeypatch):
    asked = []

    def refuse(*_, revision=None, **__):
        asked.append(revision)
        raise OSError("offline")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", refuse)
    monkeypatch.setattr(transformers.PreTrainedConfig, "get_config_dict", refuse)
    for loader in (transformers.AutoModel, transformers.AutoModelForZeroShotObjectDetection):
        monkeypatch.setattr(loader, "from_pretrained", refuse)
    names, cpu = Settings().detector, choose_device("cpu")
    for load in (
        lambda: Detector(names.model, "cpu").encode_text(["a"]),
        Matcher(names.verifier, "cpu").load,
        lambda: load_backbone(best_that_fits(cpu).name, cpu),
        lambda: fetch_model(names.model, "detector.model"),
        lambda: fetch_model("someone/else", "detector.model"),
    ):
        with pytest.raises((ModelError, OSError), match="offline"):
            load()
    assert [len(revision or "") for revision in asked] == [40, 40, 40, 40, 0]


@pytest.mark.slow
def test_owlv2_is_padded_as_transformers_pads_it():
    image = np.full((4, 6, 3), 200, np.uint8)
    stock = transformers.Owlv2ImageProcessorPil().pad(image.transpose(2, 0, 1))
    np.testing.assert_array_equal(_pad_to_square(image), stock.transpose(1, 2, 0))
