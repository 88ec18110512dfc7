"""Each fast path against its plain reference."""

from functools import cache

import numpy as np
import PIL.Image
import pytest
import torch
from support.backbones import CPU, FAMILIES, noise, posed_sample, write_tiny_checkpoint

from camcue_ros.config import Settings, override
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at
from camcue_ros.geometry.rays import plucker_rays
from camcue_ros.models import runtime
from camcue_ros.models.backbones.conversation import Conversation
from camcue_ros.models.backbones.loading import load_backbone
from camcue_ros.models.backbones.qwen_vision import resized
from camcue_ros.models.camcue.checkpoint import read_checkpoint
from camcue_ros.models.image_cache import ImageCache
from camcue_ros.models.lvsm.model import device_rays
from camcue_ros.models.norms import RmsNorm
from camcue_ros.models.vlm import Vlm

slow = pytest.mark.slow
families = pytest.mark.parametrize("family", FAMILIES)
QUESTION = ("What is it?", ["A sofa", "A desk", "Nothing"], [noise(0)])


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return cache(lambda family: write_tiny_checkpoint(tmp_path_factory.mktemp(family), family))


@pytest.fixture
def make_vlm(saved):
    def make_vlm(family, values=None):
        return Vlm(
            override(Settings(device="cpu"), saved(family) | {"vlm.precision": "float32"} | (values or {}))
        )

    return make_vlm


def unmerged(values):
    checkpoint = read_checkpoint(values["grounding.checkpoint"])
    return checkpoint.attach(load_backbone(checkpoint.backbone, CPU))


def conversation_about(backbone, text="What is it?"):
    conversation = Conversation(backbone)
    conversation.read(backbone.user_turn([backbone.see(noise(0))], text))
    return conversation


@slow
@families
@pytest.mark.parametrize(("size", "tokens"), [((96, 64), 0), ((104, 72), 0), ((107, 75), 0), ((40, 200), 30)])
def test_one_image_is_seen_as_the_stock_tower_sees_it_in_a_batch(family, size, tokens, saved):
    backbone = load_backbone(read_checkpoint(saved(family)["grounding.checkpoint"]).backbone, CPU)
    image = noise(0, *size)
    for name, weight in backbone.model.named_parameters():
        if name.endswith("attn.qkv.weight"):
            weight *= 10  # or attention is so even that a wrong rotation would not show
    expected = backbone.see_all([noise(1), image], tokens)[1]
    if family == "qwen":  # so that only the tower is compared; the resizing has a test of its own
        height, width = (8 * count for count in expected.shape[:2])
        pixels = resized(torch.from_numpy(image), height, width).permute(1, 2, 0).byte().numpy()
        expected = backbone.see_all([noise(1), pixels], tokens)[1]
    backbone.tune()
    torch.testing.assert_close(backbone.see(image, tokens), expected)


@pytest.mark.parametrize("size", [(644, 476), (280, 196), (896, 672), (640, 480)])
@pytest.mark.parametrize(("darkest", "most"), [(64, 1), (0, 25)], ids=["mid tones", "black to white"])
def test_resizing_in_torch_gives_pillow_s_levels_except_where_pillow_clips_early(size, darkest, most):
    image = np.random.default_rng(0).integers(darkest, 256 - darkest, (480, 640, 3), np.uint8)
    expected = np.asarray(PIL.Image.fromarray(image).resize(size, PIL.Image.Resampling.BICUBIC))
    gaps = abs(resized(torch.from_numpy(image), *size[::-1]).permute(1, 2, 0).numpy() - expected)
    assert gaps.max() <= most and gaps.mean() < 0.4


@slow
@pytest.mark.parametrize(("setting", "value"), [("do_normalize", False), ("resample", 2)])
def test_an_unusual_image_processor_is_obeyed(setting, value, make_vlm):
    backbone, image = make_vlm("qwen").load(), noise(0, 107, 75)
    setattr(backbone.image_processor, setting, value)
    torch.testing.assert_close(backbone.see(image), backbone.see_all([image])[0])


@slow
@families
@pytest.mark.parametrize("options", [("Left", "Right", "Behind"), ()])
def test_merged_lora_and_cached_views_change_neither_the_pose_nor_the_answers(
    family, options, saved, make_vlm
):
    vlm, sample = make_vlm(family), posed_sample(options=options)
    expected = unmerged(saved(family)).first_pass(sample)
    for _ in range(2):
        found = vlm.first_pass(sample)
        np.testing.assert_allclose(found.camera_pose, expected.camera_pose, atol=1e-4)
        for view, answer in zip((None, noise(7)), found.answers([None, noise(7)]), strict=True):
            assert answer == pytest.approx(expected.answer(view), abs=1e-4)
    assert not any("lora" in name for name, _ in vlm.load().named_parameters())


@slow
@pytest.mark.parametrize(("megabytes", "expected"), [(1, 3), (0, 6)])
def test_later_queries_look_only_at_views_that_are_new(megabytes, expected, make_vlm):
    vlm = make_vlm("qwen", {"vlm.cache_megabytes": megabytes})
    backbone, looks = vlm.load(), []
    see = backbone.see
    backbone.see = lambda image, tokens: looks.append(image) or see(image, tokens)
    for viewpoint in ("at the desk", "by the door"):
        vlm.first_pass(posed_sample(viewpoint=viewpoint)).answer(noise(7))
    assert len(looks) == expected


def test_the_cache_keeps_the_most_recently_used_that_fit():
    made, images = [], ImageCache(most_bytes=250)

    def look(seed, variant=""):
        return images.get(
            noise(seed)[::2], lambda _: made.append(seed) or torch.full((25,), seed * 1.0), variant
        )

    assert [int(look(seed)[0]) for seed in (1, 2, 1, 3, 1, 2)] == [1, 2, 1, 3, 1, 2]
    look(2, variant="smaller")
    assert made == [1, 2, 3, 2, 2]


@slow
@families
@torch.no_grad()
def test_endings_that_share_a_pass_do_not_see_each_other(family, make_vlm):
    backbone = make_vlm(family).load()
    conversation = conversation_about(backbone)
    endings = [[backbone.embed([5, 6, 7])], backbone.user_turn([backbone.see(noise(1))], "And this?", False)]
    for ending, found in zip(endings, conversation.branches(endings), strict=True):
        torch.testing.assert_close(found, conversation_about(backbone).read(ending), atol=1e-4, rtol=0)


@slow
@families
@torch.no_grad()
def test_scoring_replies_equals_decoding_them(family, make_vlm):
    backbone, replies = make_vlm(family).load(), [[4], [5, 6, 7], [8], [9, 10]]
    for reply, found in zip(replies, conversation_about(backbone).likelihoods(replies), strict=True):
        conversation, expected = conversation_about(backbone), []
        for token in reply:
            expected.append(float(conversation.next_token()[token]))
            conversation.read([backbone.embed([token])])
        assert found.tolist() == pytest.approx(expected, abs=1e-4)


@slow
@families
def test_the_padded_shapes_of_cuda_graphs_change_nothing(family, make_vlm):
    def results(vlm):
        (_, first), (_, second) = vlm.first_pass(posed_sample()).answers([None, noise(7)])
        return [first, second, *vlm.choose(*QUESTION), *vlm.reply("What is it?", [noise(0)], max_tokens=5)]

    padded, steps = make_vlm(family), []
    padded.load().use_graphs(lambda: steps.append(1))
    assert results(padded) == pytest.approx(results(make_vlm(family)), abs=1e-4)
    assert steps


@slow
@families
@torch.no_grad()
def test_the_step_that_a_graph_records_reads_no_value_back(family, make_vlm):
    backbone = make_vlm(family).load().to("meta")  # where any such read raises
    backbone.use_graphs(lambda: None)
    embeddings, positions = backbone.join([backbone.embed([1] * 16)])
    mask, stored = torch.ones(16, 528, dtype=torch.bool), torch.empty(4, 1, 2, 512, 16)
    hidden, added = backbone.static_reader.step(
        embeddings, *(t.to("meta") for t in (positions, mask, stored))
    )
    assert hidden.shape == (16, 64) and added.shape == (4, 1, 2, 16, 16)


@slow
@families
def test_a_tuned_backbone_has_no_stock_norms_and_no_unaligned_widths(family, make_vlm):
    layers = list(make_vlm(family).load().modules())
    assert any(isinstance(layer, RmsNorm) for layer in layers)
    assert not any(type(layer).__name__.endswith("RMSNorm") for layer in layers)
    assert not any(len(layer.up_proj.weight) % 8 for layer in layers if hasattr(layer, "up_proj"))


@slow
@families
def test_bfloat16_on_a_cpu_that_has_it_stays_close_to_float32(family, make_vlm, monkeypatch, tmp_path):
    monkeypatch.setattr(runtime, "_CPU_INFO", tmp_path / "cpuinfo")
    assert runtime.fastest_dtype(CPU) == torch.float32
    (tmp_path / "cpuinfo").write_text("flags\t: avx2 avx512f\n")
    assert runtime.fastest_dtype(CPU) == torch.float32
    (tmp_path / "cpuinfo").write_text("flags\t: avx2 avx512f avx512_bf16\n")
    half, full = make_vlm(family, {"vlm.precision": "auto"}), make_vlm(family)
    assert (half.load().model.dtype, full.load().model.dtype) == (torch.bfloat16, torch.float32)
    np.testing.assert_allclose(half.choose(*QUESTION), full.choose(*QUESTION), atol=0.02)
    positions = (vlm.first_pass(posed_sample()).camera_pose[:3, 3] for vlm in (half, full))
    np.testing.assert_allclose(*positions, atol=0.02)


def test_rays_made_on_the_device_are_the_plain_ones():
    poses = np.stack([camera_at((0.3, -0.2, 0.5), 0.7, 0.2), camera_at((-0.6, 0.1, 0), -2.0)])
    cameras = [Intrinsics(8, 8, 7.0, 9.0, 3.0, 4.5), Intrinsics(8, 8, 12.0, 11.0, 3.5, 2.5)]
    expected = np.stack(list(map(plucker_rays, poses, cameras)))
    np.testing.assert_allclose(device_rays(poses, cameras, CPU), expected, atol=1e-6)
