from types import SimpleNamespace

import numpy as np
import pytest
import torch

from camcue_ros.grounding.habits import read_habits
from camcue_ros.grounding.modes import find_modes
from camcue_ros.language.schema import Style

PLACES, YAWS = np.indices((60, 20)).reshape(2, -1).T * 0.1, np.radians(np.arange(0, 360, 10))


def hill(x, width, share):
    density = np.outer(np.exp(-(((PLACES - (x, 1)) / width) ** 2).sum(1) / 2), YAWS == 0)
    return share * density / density.sum()


def test_no_alternative_is_likelier_than_the_pose_that_is_given():
    posterior = torch.tensor(hill(1, 0.1, 0.42) + hill(4, 0.4, 0.58))  # the first is the higher
    grid = SimpleNamespace(places=PLACES, yaws=YAWS)
    scores = SimpleNamespace(
        grid=grid, log_posterior=posterior.log(), usual=posterior, coverage=1.0, stated=1
    )
    broad, narrow = find_modes(scores, read_habits()[Style.SITUATION])
    assert (broad.place[0], narrow.place[0]) == pytest.approx((4, 1), abs=0.1)
    assert narrow.probability < broad.probability <= 1 - narrow.probability


def test_the_same_posterior_is_less_sure_if_it_rests_on_a_long_description():
    posterior, grid = (
        torch.tensor(hill(1, 0.1, 0.6) + hill(4, 0.1, 0.4)),
        SimpleNamespace(places=PLACES, yaws=YAWS),
    )

    def probability(stated):
        scores = SimpleNamespace(
            grid=grid, log_posterior=posterior.log(), usual=posterior, coverage=1.0, stated=stated
        )
        return find_modes(scores, read_habits()[Style.PHOTO])[0].probability

    assert probability(1) == probability(2) > probability(6) + 0.2
