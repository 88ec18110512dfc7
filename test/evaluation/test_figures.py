"""The arithmetic and the sampling behind `camcue eval`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from support.messages import CAMERA, look

from camcue_ros.geometry.poses import camera_at, mean_pose
from camcue_ros.offline.datasets.examples import Example, Shot
from camcue_ros.offline.evaluation.bootstrap import Bootstrap, Estimate
from camcue_ros.offline.evaluation.data import groups, spread
from camcue_ros.offline.evaluation.metrics import in_common, psnr, ssim


def test_psnr_and_ssim_follow_their_definitions():
    rng = np.random.default_rng(0)
    x = rng.integers(20, 230, (16, 20, 3), np.uint8)
    y = (x + rng.choice([-20, 20], x.shape)).astype(np.uint8)
    assert psnr(x, y) == pytest.approx(20 * np.log10(255 / 20))
    assert np.isfinite(psnr(x, x))

    bell = np.exp(-(np.arange(-5, 6) ** 2) / (2 * 1.5**2))
    weights, scores = np.outer(bell, bell).ravel(), []
    windows = [sliding_window_view(each, (11, 11), (0, 1)).reshape(-1, 121) for each in (x, y)]
    for pair in np.stack(windows, 1):
        a, b = np.average(pair, 1, weights)
        c = np.cov(pair, aweights=weights, bias=True)
        scores.append((2 * a * b + 6.5025) * (2 * c[0, 1] + 58.5225) / (a * a + b * b + 6.5025))
        scores[-1] /= c.trace() + 58.5225
    assert ssim(x, y) == pytest.approx(np.mean(scores))


def test_a_square_view_is_compared_with_the_middle_of_the_truth():
    pose = camera_at((0, 0, 1), 0.3)
    square = replace(CAMERA, width=72, cx=35.5).with_width(36)
    image, truth = in_common(look(pose, square.directions())[0], square, look(pose)[0], CAMERA)
    assert image.shape == truth.shape == (36, 36, 3) and psnr(image, truth) > 40


def test_the_mean_of_headings_either_side_of_the_wrap_lies_between_them():
    mean = mean_pose([camera_at((0, 0, 1), 3.0), camera_at((2, 4, 1), -3.0)])
    assert mean == pytest.approx(camera_at((1, 2, 1), np.pi))


def test_copies_within_a_group_do_not_narrow_an_interval():
    values = np.random.default_rng(0).normal(size=100)
    alone = Bootstrap(range(100), 0).mean(values)
    assert (alone.high - alone.low) / 2 == pytest.approx(1.96 * values.std() / 10, rel=0.1)
    copied = Bootstrap(np.repeat(range(100), 8), 0).mean(np.repeat(values, 8))
    assert (copied.low, copied.high) == pytest.approx((alone.low, alone.high))


def test_medians_allow_for_refusals_and_ratios_are_paired():
    errors, bootstrap = np.array([4, 1, np.inf, 2]), Bootstrap("abcd", 0)
    assert bootstrap.median(errors) == Estimate(3, 1, None)
    assert bootstrap.ratio_of_medians(np.arange(1.0, 5), 2 * np.arange(1.0, 5)) == Estimate(0.5, 0.5, 0.5)
    assert Bootstrap("aaaa", 0).median(errors) == Estimate(3, None, None)


def test_a_limit_reaches_every_group_first_and_a_larger_one_adds_to_it():
    examples = [
        Example("", (), target=Shot(Path(scene, str(number // 4))), scene=scene)
        for scene in "ab"
        for number in range(12)
    ]
    assert len(groups(spread(examples, 6, 0))) == 6
    assert set(spread(examples, 6, 0)) < set(spread(examples, 9, 0))
