from dataclasses import replace

import numpy as np
import pytest
from support.true_scene import furnished, scene_of

from camcue_ros.perception.structure import voxels
from camcue_ros.perception.structure.cloud import Cloud
from camcue_ros.perception.structure.voxels import FUSION, Voxels


@pytest.fixture(scope="module")
def views():
    """Two tours, between which the armchair moves."""
    room, _ = furnished()
    (armchair,) = room.named("armchair")
    places = room.grid()[room.drivable()]
    return scene_of(room, room.moved(armchair, places[armchair.gap(places).argmax()], 0.0), frames=16).views


def fused(views, earlier=None):
    steps = (earlier or Voxels(np.zeros(3))).following(views)
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


def assert_alike(voxels, reference):
    cloud, expected = Cloud.of(voxels), Cloud.of(reference)
    assert cloud.points.shape == expected.points.shape
    np.testing.assert_allclose(cloud.points, expected.points, atol=1e-6)
    np.testing.assert_allclose(cloud.normals, expected.normals, atol=1e-6)


def emptied(voxels):
    return (voxels.votes[0] >= FUSION.emptying).sum()


@pytest.mark.parametrize("measured", [True, False])
def test_views_added_one_by_one_give_the_same_cloud(views, measured):
    views = [replace(view, measured=measured) for view in views]
    before = voxels = fused(views[:16])
    for count in range(18, len(views) + 1, 2):
        voxels = fused(views[:count], voxels)
    assert_alike(voxels, fused(views))
    assert emptied(voxels) > emptied(before)


def test_a_view_that_goes_takes_its_points_and_its_votes_along(views):
    kept, first_tour, whole = [*views[:1], *views[4:16]], fused(views[:16]), fused(views[:24])
    assert_alike(fused(kept, first_tour), fused(kept))
    assert emptied(whole) > emptied(first_tour) == emptied(fused(views[:16], whole))


def test_only_the_difference_is_sampled(views, monkeypatch):
    earlier, sampled, sample = fused(views[:-1]), [], voxels._surface_samples
    monkeypatch.setattr(voxels, "_surface_samples", lambda view, at: sampled.append(view) or sample(view, at))
    fused(views[1:], earlier)
    assert sampled == [views[-1], views[0]]
