"""CUDA graphs, and the whole tuned path, against their plain references. No network and no ROS."""

import threading

import numpy as np
import pytest
import torch
from support.backbones import FAMILIES, noise, posed_sample, write_tiny_checkpoint

from camcue_ros.config import Settings, override
from camcue_ros.models.graphs import Graphed
from camcue_ros.models.vlm import Vlm
from camcue_ros.offline.benchmark.models import compare_paper

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.slow,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU"),
]
DEVICE = "cuda"


def test_a_replay_reads_new_inputs_and_leaves_earlier_outputs_alone():
    graphed = Graphed(lambda values: (values @ values.T + 1,))
    inputs = [torch.randn(rows, 8, device=DEVICE) for rows in (4, 6) * 4]
    for given, (found,) in zip(inputs, list(map(graphed, inputs)), strict=True):
        torch.testing.assert_close(found, given @ given.T + 1)
    assert graphed.recorded == 2


def test_graphs_share_their_inputs_and_hold_a_bounded_amount():
    graphed = Graphed(lambda large, small: (large[:4] + small.sum(),))
    graphed(torch.ones(4, device=DEVICE), torch.ones(1, device=DEVICE))
    before = torch.cuda.memory_allocated()
    for millions, kept in ((30, 6), (31, 12), (32, 16), (33, 12), (120, 12)):
        large = torch.randn(millions * 10**6, device=DEVICE)
        for count in [*range(1, 7)] * 3:
            torch.testing.assert_close(graphed(large, torch.ones(count, device=DEVICE))[0], large[:4] + count)
        assert graphed.recorded >= kept
        assert torch.cuda.memory_allocated() - before - large.nbytes < 410e6


def test_a_recording_that_runs_out_of_memory_costs_only_speed(caplog):
    def function(values):
        product = values @ values.T
        if torch.cuda.is_current_stream_capturing():
            torch.empty(10**13, device=DEVICE)
        return (product,)

    graphed, sound = Graphed(function), Graphed(lambda values: (values @ values.T,))
    for each in (graphed, sound):
        for given in torch.randn(4, 4, 8, device=DEVICE):
            torch.testing.assert_close(each(given)[0], given @ given.T)
        assert torch.cuda.current_stream() == torch.cuda.default_stream()
        torch.cuda.empty_cache()
    assert (graphed.recorded, sound.recorded, caplog.text.count("could not be recorded")) == (0, 1, 1)


def test_graphs_are_recorded_and_dropped_while_another_thread_uses_the_gpu():
    graphed, done, sums = Graphed(lambda values: (values @ values.T + 1,)), threading.Event(), []

    def work():
        while not done.is_set():
            sums.append(float(torch.ones(1000 + len(sums), device=DEVICE).mean()))

    other = threading.Thread(target=work)
    other.start()
    try:
        for rows in [*range(2, 22), 2]:
            for given in torch.randn(3, rows, 8).to(DEVICE):
                torch.testing.assert_close(graphed(given)[0], given @ given.T + 1)
        assert other.is_alive()
    finally:
        done.set()
        other.join()
    assert graphed.recorded == 16 and sums == pytest.approx([1] * len(sums))


@pytest.mark.parametrize("family", FAMILIES)
def test_graphs_change_nothing_while_the_adapter_goes_on_and_off(family, tmp_path):
    def results(vlm, seed):
        first_pass = vlm.first_pass(posed_sample(viewpoint=f"at desk {seed}"))
        (_, first), (_, second) = first_pass.answers([None, noise(10 + seed)])
        weights = vlm.choose("What is it?", ["A sofa", "A desk"], [noise(20 + seed)])
        return [first, second, *weights, *vlm.reply("What is it?", [noise(30 + seed)], max_tokens=4)]

    settings = override(Settings(device=DEVICE), write_tiny_checkpoint(tmp_path, family))
    settings = override(settings, {"vlm.precision": "float32"})  # so that the comparison can be tight
    eager, graphed = Vlm(override(settings, {"vlm.cuda_graphs": False})), Vlm(settings)
    graphed.warm_up()
    for seed in range(4):
        assert results(graphed, seed) == pytest.approx(results(eager, seed), abs=1e-3)
    assert graphed.load().static_reader.step.recorded >= 3
    assert family != "qwen" or graphed.load().graphed_tower.recorded


@pytest.mark.parametrize("graphs", [False, True])
def test_the_tuned_path_agrees_with_the_plain_recipe_in_sixteen_bits(graphs):
    settings = override(Settings(device=DEVICE), {"vlm.cuda_graphs": graphs})
    plain, *tuned = (path.outcome for path in compare_paper(settings, "tiny", runs=1).paths.values())
    for outcome in tuned:
        np.testing.assert_allclose(outcome["camera_pose"][:3], plain["camera_pose"][:3], atol=0.02)
        assert outcome["answer"][1] == pytest.approx(plain["answer"][1], abs=0.02)
