"""Which views the learned grounder shows CamCue, and how far it believes the result."""

from types import SimpleNamespace

import pytest

from camcue_ros.config import Settings, override
from camcue_ros.errors import CheckpointError, ModelError, NotFoundError, NotUnderstoodError
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at, wrap_angle, yaw_of
from camcue_ros.grounding.learned import LearnedGrounder
from camcue_ros.language.request import Request
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.query import Query
from camcue_ros.sim.render import render
from camcue_ros.sim.room import furnish
from camcue_ros.stages import Grounding
from camcue_ros.views.view import View

CAMERA = Intrinsics.from_field_of_view(32, 24, 1.2)
HERE, TURNED, ELSEWHERE = (camera_at((x, 2, 1.5), yaw) for x, yaw in ((3, 2), (3, -1), (6, 2)))


@pytest.fixture(scope="module")
def views():
    room, made = furnish(0), []
    for index in range(8):
        pose = camera_at((3, 2, 1.5), 0.7 * index)
        seen = render(room, pose, CAMERA)
        frame = Keyframe(id=index, stamp_ns=index, image=seen.image, intrinsics=CAMERA, camera_pose=pose)
        made.append(View(frame, seen.depth))
    return made


def ground(views, searched, certainty=0.8):
    """CamCue says HERE; the search returns or raises `searched`."""

    def search(request, scene):
        if isinstance(searched, Exception):
            raise searched
        return searched

    def first_pass(sample):
        return SimpleNamespace(sample=sample, camera_pose=HERE, certainty=certainty)

    scene = SimpleNamespace(views=views, camera=CAMERA, views_showing=lambda text, count: views[-count:])
    request = Request(Query("by the sofa", "Is it red?", ("Yes", "No")))
    settings = override(Settings(), {"grounding.checkpoint": "trained"})
    grounder = LearnedGrounder(
        settings, SimpleNamespace(first_pass=first_pass), SimpleNamespace(ground=search)
    )
    return grounder.ground(request, scene)


def test_no_checkpoint_is_an_error_that_says_what_to_do():
    with pytest.raises(CheckpointError, match=r"Set grounding\.checkpoint .* or set grounding\.method"):
        LearnedGrounder(Settings(), None, None)


def test_the_rough_pose_picks_four_views_and_the_network_gives_the_pose(views):
    grounding = ground(views, Grounding(TURNED, 0.5, "landmarks"))
    sample = grounding.first_pass.sample
    assert (sample.viewpoint, sample.question, sample.options) == ("by the sofa", "Is it red?", ("Yes", "No"))
    assert len(sample.images) == len(sample.cameras) == 4
    assert abs(wrap_angle(yaw_of(sample.cameras[0].camera_pose) - yaw_of(TURNED))) < 0.5
    assert grounding.method == "learned" and grounding.camera_pose is HERE


def test_a_thing_never_seen_is_refused_though_the_network_would_place_it(views):
    with pytest.raises(NotFoundError):
        ground(views, NotFoundError("No sofa was seen."))


def test_without_a_rough_pose_the_words_pick_the_views_and_confidence_is_low(views):
    error = NotUnderstoodError("No place.")
    grounding = ground(views, error, certainty=0.99)
    assert grounding.details["grounding_stamps_ns"] == "4 5 6 7"
    assert grounding.details["search_failed"] == str(error)
    assert 0 < grounding.confidence < 0.5 < grounding.astray


def test_a_broken_detector_is_not_hidden(views):
    with pytest.raises(ModelError):
        ground(views, ModelError("Could not load the detector."))


def test_agreement_with_the_search_raises_confidence(views):
    grounding = ground(views, Grounding(HERE, 0.7, "landmarks"))
    assert grounding.confidence == pytest.approx(1 - 0.2 * 0.3) and not grounding.alternatives
    assert grounding.astray == pytest.approx(0.2 * 0.3)


def test_a_decided_network_does_not_outvote_a_sure_search(views):
    grounding = ground(views, Grounding(ELSEWHERE, 0.8, "landmarks"), certainty=1.0)
    (alternative,) = grounding.alternatives
    assert [grounding.confidence, alternative.confidence] == pytest.approx([4 / 9, 4 / 9], abs=0.01)


@pytest.mark.parametrize("rough", [TURNED, ELSEWHERE])
@pytest.mark.parametrize(("certainty", "rivals"), [(0.8, 0.9), (1.0, 1.0), (0.0, 0.5)])
def test_disagreement_lowers_it_and_offers_the_searchs_pose(views, rough, certainty, rivals):
    grounding = ground(views, Grounding(rough, rivals, "landmarks"), certainty)
    (alternative,) = grounding.alternatives
    assert alternative.camera_pose is rough and grounding.confidence < 0.51
    assert 0.49 < alternative.confidence <= 1 - grounding.confidence
