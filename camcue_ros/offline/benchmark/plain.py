"""The paper's recipe as one would first write it, which the tuned path is measured and tested against.

Every pass starts afresh and sends all of its images through the stock processor and vision tower. LoRA is
peft's, unmerged. Pose slots and answers are decoded one token at a time, on that pass's key-value cache.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from camcue_ros.geometry.arrays import Image, Pose
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.models.backbones.base import Backbone
from camcue_ros.models.backbones.choices import letter_reply
from camcue_ros.models.backbones.conversation import Conversation
from camcue_ros.models.camcue.first_pass import second_turn
from camcue_ros.models.camcue.network import CamCue
from camcue_ros.models.camcue.rigid import nearest_rigid
from camcue_ros.models.camcue.sample import Sample
from camcue_ros.models.lvsm.inputs import network_inputs
from camcue_ros.models.lvsm.network import LvsmNetwork
from camcue_ros.models.runtime import plain_dtype

Reply = tuple[str, float]


def first_pass(network: CamCue, sample: Sample, images: Sequence[Image]) -> tuple[Pose, Reply]:
    prompt = network.prompt(replace(sample, images=tuple(network.backbone.see_all(images))))
    conversation = Conversation(network.backbone)
    words = conversation.read(prompt[:-1])[: len(prompt[0])]
    slots = torch.cat([_decode(conversation, slot[None]) for slot in prompt[-1]])
    views = [piece for piece in prompt if piece.ndim == 3]
    matrix = network.regress_poses([sample], [words], [views], slots[None].float())[0].double().cpu().numpy()
    return sample.cameras[0].camera_pose @ nearest_rigid(matrix), _reply(conversation, sample)


def draw(network: LvsmNetwork, frames: Sequence[PosedFrame], camera_pose: Pose, size: int) -> Image:
    device = next(network.parameters()).device
    inputs = network_inputs(frames, camera_pose, frames[0].intrinsics, size, network.shape.patch)
    images, rays = (torch.from_numpy(each).to(device) for each in inputs)
    with torch.autocast(device.type, torch.bfloat16, enabled=plain_dtype(device) == torch.bfloat16):
        return (network(images / 255, rays).float() * 255).round().byte().cpu().numpy()


def second_pass(network: CamCue, sample: Sample, images: Sequence[Image], imagined: Image) -> Reply:
    *views, seen = network.backbone.see_all([*images, imagined])
    conversation = Conversation(network.backbone)
    prompt = network.prompt(replace(sample, images=tuple(views)))
    conversation.read(prompt + second_turn(network.backbone, seen))
    return _reply(conversation, sample)


def stock_pass(backbone: Backbone, sample: Sample, images: Sequence[Image]) -> Reply:
    """With no checkpoint, and so with neither rays nor slots."""
    turn = backbone.user_turn(backbone.see_all(images), sample.question_text, lead=sample.viewpoint_text)
    conversation = Conversation(backbone)
    conversation.read([*turn, backbone.assistant_turn()])
    return _reply(conversation, sample)


def _reply(conversation: Conversation, sample: Sample) -> Reply:
    """Decodes "Answer: " and a listed letter, whatever the model prefers, so that the work is fixed."""
    backbone, options = conversation.backbone, sample.listed_options
    replies = [backbone.reply_ids(letter_reply(place)) for place in range(len(options))]
    for token in replies[0][:-1]:
        _decode(conversation, backbone.embed([token]))
    probability, place = conversation.next_token()[[reply[-1] for reply in replies]].softmax(0).max(0)
    conversation.read([backbone.embed(replies[int(place)][-1:])])
    int(conversation.next_token().argmax())  # the end of the turn
    return options[int(place)], float(probability)


def _decode(conversation: Conversation, embedding: Tensor) -> Tensor:
    """One step of generation, whose token is then overruled. Returns its hidden state."""
    int(conversation.next_token().argmax())
    return conversation.read([embedding])
