"""The detector and the verifier on CUDA, at their real sizes with random weights: no network and no ROS."""

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from camcue_ros.models.detector import Detector
from camcue_ros.models.matcher import Matcher
from camcue_ros.offline.benchmark.workload import make_workload

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.slow,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU"),
]
DEVICE = "cuda"
TEXTS = ["a sofa", "a red door"]


def saved(model_class, config, folder):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model_class(config).save_pretrained(folder)
    words = ["?", "a", "red", "sofa", "door"]
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="?").save_pretrained(folder)
    return str(folder)


def assert_alike(found, expected):
    """Each row is nearer to its own than any other is, so mixed-up rows fail too."""
    found, expected = (np.reshape(each, (len(each), -1)).astype(np.float32) for each in (found, expected))
    gaps = np.linalg.norm(found[:, None] - expected, axis=-1) / np.linalg.norm(expected, axis=-1)
    assert gaps.diagonal().max() < 0.05
    assert gaps.argmin(1).tolist() == list(range(len(found)))


def test_the_detector_s_batch_in_sixteen_bits_agrees_with_single_images_on_the_cpu(tmp_path):
    folder = saved(transformers.OwlViTForObjectDetection, transformers.OwlViTConfig(), tmp_path)
    gpu, cpu = Detector(folder, DEVICE, "auto"), Detector(folder, "cpu")
    assert gpu.dtype.itemsize == 2
    images = make_workload().images
    found, expected = gpu.encode_images(images), [cpu.encode_images([image])[0] for image in images]
    for name in ("embeddings", "shift", "scale"):
        assert_alike([each[name] for each in found], [each[name] for each in expected])
    for own, plain in zip(found, expected, strict=True):
        assert np.median(abs(own["boxes"] - plain["boxes"])) < 0.01
    assert_alike(gpu.encode_text(TEXTS), cpu.encode_text(TEXTS))


def test_the_verifier_in_sixteen_bits_agrees_with_the_cpu(tmp_path):
    folder = saved(transformers.SiglipModel, transformers.SiglipConfig(), tmp_path)
    gpu, cpu = Matcher(folder, DEVICE, "auto"), Matcher(folder, "cpu")
    assert gpu.dtype.itemsize == 2
    images = make_workload().images
    assert_alike(*([model.encode_image(image) for image in images] for model in (gpu, cpu)))
    assert_alike(gpu.encode_text(TEXTS), cpu.encode_text(TEXTS))
