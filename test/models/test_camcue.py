"""CamCue on a tiny model of each family, and on the real SmolVLM."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from support.backbones import (
    CPU,
    FAMILIES,
    REAL,
    TINY_SHAPE,
    disturb,
    noise,
    posed_sample,
    write_tiny_backbone,
)

from camcue_ros.geometry.poses import angle_between, camera_at, distance_between, invert
from camcue_ros.models.backbones.conversation import Conversation
from camcue_ros.models.backbones.loading import load_backbone
from camcue_ros.models.camcue.checkpoint import read_checkpoint, save_checkpoint
from camcue_ros.models.camcue.first_pass import second_turn
from camcue_ros.models.camcue.loss import POSE_WEIGHT
from camcue_ros.models.camcue.sample import Camera, Sample

pytestmark = pytest.mark.slow
every_backbone = pytest.mark.parametrize("family", [*FAMILIES, "real"])
tiny_backbones = pytest.mark.parametrize("family", FAMILIES)
TARGET = camera_at((2, -1, 1.6), 2.0)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """Loads a fresh backbone. Its frozen vision tower looks at each image once in all these tests."""
    seen = {}

    @cache
    def source(family):
        return REAL if family == "real" else write_tiny_backbone(family, tmp_path_factory.mktemp(family))

    def load(family):
        backbone = load_backbone(source(family), CPU)
        see = backbone.see

        def see_once(image, tokens=0):
            key = family, image.tobytes(), tokens
            seen[key] = seen[key] if key in seen else see(image, tokens)
            return seen[key]

        backbone.see = see_once
        return backbone

    return load


@pytest.fixture(scope="module")
def untrained(load):
    from camcue_ros.models.camcue.network import CamCue

    def untrained(family):
        backbone = load(family)
        torch.manual_seed(0)
        return CamCue(backbone, TINY_SHAPE)

    return untrained


@pytest.fixture(scope="module")
def trained(untrained):
    return cache(lambda family: disturb(untrained(family)))


def stock_inputs(family, backbone, sample):
    """What transformers' processors make of the sample, written out where they need torchvision."""
    images, process = list(sample.images), backbone.image_processor
    if family == "real":
        import transformers

        processor = transformers.AutoProcessor.from_pretrained(REAL, backend="pil")
        before, after = ({"type": "text", "text": t} for t in (sample.viewpoint_text, sample.question_text))
        content = [before, *({"type": "image"} for _ in images), after]
        text = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        return processor(
            text=text, images=images, do_image_splitting=False, do_resize=False, return_tensors="pt"
        )
    if family == "qwen":
        inputs, image = (
            process(images, return_tensors="pt"),
            f"<|vision_start|>{'<|image_pad|>' * 96}<|vision_end|>",
        )
        text = "<|im_start|>system\nYou are a helpful assistant.<|im_end|>\n<|im_start|>user\n{}<|im_end|>\n"
        text += "<|im_start|>assistant\n"
    elif family == "internvl":
        inputs = {"pixel_values": process(images, crop_to_patches=False, return_tensors="pt")["pixel_values"]}
        image = f"<img>{'<IMG_CONTEXT>' * 16}</img>\n"
        text = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
    else:
        inputs = process([images], do_image_splitting=False, do_resize=False, return_tensors="pt")
        image = f"<fake_token_around_image><global-img>{'<image>' * 16}<fake_token_around_image>"
        text = "<|im_start|>User: {}<end_of_utterance>\nAssistant:"
    text = text.format(sample.viewpoint_text + image * len(images) + sample.question_text)
    ids = torch.tensor([backbone.tokenizer.encode(text)])
    types = {"mm_token_type_ids": (ids == 256).int()} if family == "qwen" else {}
    return {**inputs, "input_ids": ids, **types}


def sample_for(family, **fields):
    return posed_sample(views=1 if family == "real" else 2, **fields)


@every_backbone
@torch.no_grad()
def test_untrained_fusion_leaves_the_stock_logits_unchanged(family, load, untrained):
    stock, network, sample = load(family), untrained(family), sample_for(family)
    expected = stock.model(**stock_inputs(family, stock, sample)).logits[0]
    before_the_slots = network.prompt(sample)[:-1]
    logits = network.backbone.logits(Conversation(network.backbone).read(before_the_slots))
    torch.testing.assert_close(logits, expected, atol=1e-4, rtol=0)


@every_backbone
@torch.no_grad()
def test_the_cached_second_pass_equals_recomputation(family, trained):
    network, sample = trained(family), sample_for(family)
    first_pass, turn = network.first_pass(sample), second_turn(network.backbone, network.see(noise(0)))
    first_pass.answer()  # must leave no trace
    cached = first_pass.conversation.read(turn)
    embeddings, positions = network.backbone.join(network.prompt(sample) + turn)
    recomputed = network.backbone(embeddings[None], positions.unsqueeze(-2))[0, -len(cached) :]
    torch.testing.assert_close(*map(network.backbone.logits, (cached, recomputed)), atol=1e-3, rtol=0)


@every_backbone
@torch.no_grad()
def test_ray_tokens_line_up_with_image_patches(family, trained):
    network, camera = trained(family), posed_sample().cameras[0]
    encoder, image = network.ray_encoder, noise(0)
    tokens = network.backbone.see(image)
    rows, columns, _ = tokens.shape
    row, column = 1, columns - 2

    def cell(height, width):
        down, across = height // rows, width // columns
        return np.s_[row * down : (row + 1) * down, column * across : (column + 1) * across]

    marked = image.copy()
    marked[cell(64, 96)] = (255, 0, 0)
    change = (network.backbone.see(marked) - tokens).norm(dim=-1)
    assert divmod(int(change.argmax()), columns) == (row, column)

    rays, inside = (
        torch.from_numpy(encoder.patches(np.eye(4), camera.intrinsics, rows, columns)),
        columns + column,
    )
    hit = camera.intrinsics.project(rays[inside].reshape(-1, 6)[:, 3:].numpy()).mean(0)
    np.testing.assert_allclose(hit, np.argwhere((marked != image).any(-1)).mean(0)[::-1], atol=0.01)

    bent = rays.clone()
    bent[inside] += 1
    assert (encoder(bent) != encoder(rays)).any(-1).nonzero().tolist() == [[inside]]


@every_backbone
@torch.no_grad()
def test_a_view_can_be_seen_in_fewer_tokens(family, trained):
    rows, columns, _ = trained(family).backbone.see(noise(0), tokens=9).shape
    assert 6 <= rows * columns <= 9


@every_backbone
def test_a_checkpoint_round_trips(family, trained, load, tmp_path):
    network, sample = trained(family), sample_for(family)
    save_checkpoint(network, tmp_path)
    checkpoint = read_checkpoint(str(tmp_path))
    assert checkpoint.backbone == network.backbone.name
    before, after = network.first_pass(sample), checkpoint.attach(load(family)).first_pass(sample)
    np.testing.assert_allclose(after.camera_pose, before.camera_pose, atol=1e-6)
    assert after.answer(noise(0)) == pytest.approx(before.answer(noise(0)))


@tiny_backbones
def test_lora_is_on_all_the_language_layers_and_nothing_else_of_the_backbone_trains(family, trained):
    network = trained(family)
    lora = network.lora_parameters()
    assert len(lora) == 2 * 7 * 2
    assert all(name.startswith("lora.layers.") for name in lora)
    assert {id(p) for p in network.backbone.parameters() if p.requires_grad} == set(map(id, lora.values()))


@tiny_backbones
def test_the_loss_reaches_all_that_is_trained(family, trained):
    network = trained(family)
    parameters = network.pose_parameters() | network.lora_parameters()
    loss = network([posed_sample(answer="Left", camera_pose=TARGET)])
    gradients = torch.autograd.grad(loss.language + loss.pose, list(parameters.values()))
    assert [name for name, gradient in zip(parameters, gradients, strict=True) if not gradient.any()] == []


@tiny_backbones
def test_moving_the_maps_origin_moves_the_pose_with_it(family, trained):
    network, sample = trained(family), posed_sample()
    move = camera_at((4e6, -3e5, 80), 2.1, 0.4)
    cameras = tuple(Camera(camera.intrinsics, move @ camera.camera_pose) for camera in sample.cameras)
    pose, moved = (
        network.first_pass(each).camera_pose for each in (sample, replace(sample, cameras=cameras))
    )
    np.testing.assert_allclose(invert(move) @ moved, pose, atol=1e-4)

    one_moved = (sample.cameras[0], Camera(sample.cameras[1].intrinsics, TARGET))
    assert not np.allclose(
        network.first_pass(replace(sample, cameras=one_moved)).camera_pose, pose, atol=1e-3
    )


@tiny_backbones
@torch.no_grad()
def test_the_pose_sees_neither_the_answer_nor_the_target_view(family, trained):
    endings = [{}, {"answer": "Left"}, {"answer": "Right"}, {"answer": "Left", "target_image": noise(7)}]
    losses = [trained(family)([posed_sample(camera_pose=TARGET, **ending)]) for ending in endings]
    assert [float(loss.pose) for loss in losses] == pytest.approx([float(losses[0].pose)] * 4, abs=1e-5)
    assert len({float(loss.language) for loss in losses}) == 4


@tiny_backbones
@torch.no_grad()
def test_a_padded_batch_with_and_without_poses_equals_its_samples(family, trained):
    network = trained(family)
    batch = [
        posed_sample(views=3, answer="Left", camera_pose=TARGET),
        Sample((noise(5, 64, 64),), question="How many?", options=("1", "2"), answer="2"),
        posed_sample(views=1, question="", options=(), camera_pose=TARGET),
    ]
    together, (both, unposed, unasked) = network(batch), (network([sample]) for sample in batch)
    assert unposed.pose == 0 and unasked.language == 0
    torch.testing.assert_close(together.pose, (both.pose + unasked.pose) / 2)
    torch.testing.assert_close(together.language, (both.language + unposed.language) / 2)


def test_the_order_of_the_options_changes_nothing(trained):
    orders = (("Left", "Right", "Behind"), ("Right", "Behind", "Left"))
    first, second = (trained("qwen").first_pass(posed_sample(options=order)) for order in orders)
    assert (first.camera_pose == second.camera_pose).all()
    assert first.answer(noise(0)) == second.answer(noise(0))


def test_it_overfits_samples_that_differ_only_in_their_words(untrained):
    network = untrained("smolvlm")
    places = {
        "on the sofa, facing the TV": (camera_at((0, 0, 1.2), 0.3), "Left"),
        "at the door, looking in": (camera_at((3, -3, 1.6), 2.2, -0.2), "Right"),
        "by the window": (camera_at((1.5, 0.5, 1.6), -1.6), "Left"),
        "under the desk": (camera_at((2.5, -1, 0.4), 3.1, 0.3), "Right"),
    }
    batch = [
        posed_sample(views=4, viewpoint=words, question="Door?", camera_pose=pose, answer=answer)
        for words, (pose, answer) in places.items()
    ]
    assert network.first_pass(batch[0]).certainty == 0

    steps = 120
    trained = network.pose_parameters() | network.lora_parameters()
    optimiser = torch.optim.Adam(trained.values(), betas=(0.9, 0.95))
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 4e-3, steps, pct_start=0.1, cycle_momentum=False
    )
    for _ in range(steps):
        optimiser.zero_grad()
        loss = network(batch)
        (loss.language + POSE_WEIGHT * loss.pose).backward()
        torch.nn.utils.clip_grad_norm_(trained.values(), 1.0)
        optimiser.step()
        schedule.step()

    for sample in batch:
        result = network.first_pass(replace(sample, camera_pose=None, answer=""))
        assert np.degrees(angle_between(result.camera_pose, sample.camera_pose)) < 5
        assert distance_between(result.camera_pose, sample.camera_pose) < 0.1
        assert result.certainty > 0.9
        assert result.answer()[0] == sample.answer
