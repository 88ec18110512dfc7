"""A tiny LVSM checkpoint. Its weights are random, so it draws noise."""

import torch

from camcue_ros.models.lvsm.network import LvsmNetwork, LvsmShape

TINY = LvsmShape(width=32, head_size=16, blocks=2, patch=8)
RESOLUTION = 32


def random_weights(shape=TINY):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return LvsmNetwork(shape).state_dict()


def write_tiny_lvsm(folder):
    """Returns the settings that point at it, for `override`. They leave `synthesis.method` alone."""
    path = folder / "tiny_lvsm.pt"
    torch.save({"model": random_weights()}, path)
    return {"synthesis.lvsm_checkpoint": str(path), "synthesis.lvsm_resolution": RESOLUTION}
