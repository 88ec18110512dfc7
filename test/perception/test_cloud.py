from dataclasses import replace

import numpy as np
import pytest
from support.true_scene import furnished, scene_of

from camcue_ros.perception.structure import voxels
from camcue_ros.perception.structure.cloud import Cloud


@pytest.fixture(scope="module")
def views():
    """Two tours, between which the armchair moves."""
    room, _ = furnished()
    (armchair,) = room.named("armchair")
    places = room.grid()[room.drivable()]
    return scene_of(room, room.moved(armchair, places[armchair.gap(places).argmax()], 0.0), frames=16).views


def assert_alike(cloud, reference):
    assert cloud.points.shape == reference.points.shape
    np.testing.assert_allclose(cloud.points, reference.points, atol=1e-6)
    np.testing.assert_allclose(cloud.normals, reference.normals, atol=1e-6)


@pytest.mark.parametrize("measured", [True, False])
def test_views_added_one_by_one_give_the_same_cloud(views, measured):
    views = [replace(view, measured=measured) for view in views]
    before = cloud = Cloud(views[:16])
    for count in range(18, len(views) + 1, 2):
        cloud = Cloud(views[:count], cloud)
    assert_alike(cloud, Cloud(views))
    assert cloud.is_gone(before.points).any()


def test_a_view_that_goes_takes_its_points_and_its_votes_along(views):
    kept = [*views[:1], *views[4:16]]
    assert_alike(Cloud(kept, Cloud(views[:16])), Cloud(kept))
    whole, first_tour = Cloud(views[:24]), Cloud(views[:16])
    assert whole.is_gone(first_tour.points).any()
    assert not Cloud(views[:16], whole).is_gone(first_tour.points).any()


def test_only_the_difference_is_sampled(views, monkeypatch):
    earlier, sampled, sample = Cloud(views[:-1]), [], voxels._surface_samples
    monkeypatch.setattr(voxels, "_surface_samples", lambda view, at: sampled.append(view) or sample(view, at))
    Cloud(views[1:], earlier)
    assert sampled == [views[-1], views[0]]
