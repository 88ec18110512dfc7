import pytest

from camcue_ros.object_map.kinds import COMMON_NAMES, Stance, contents_of, is_door, seen_as, stance_of
from camcue_ros.perception.objects.vocabulary import Vocabulary


def rival_names(noun):
    return {
        name for name, is_rival in zip(COMMON_NAMES, Vocabulary.of([noun]).rivals[0], strict=True) if is_rival
    }


@pytest.mark.parametrize(
    "noun, kin", [("chair", "armchair"), ("armchair", "chair"), ("round table", "table")]
)
def test_a_noun_does_not_compete_with_its_kin(noun, kin):
    assert kin not in rival_names(noun)
    assert {"bed", "wall"} <= rival_names(noun)


def test_a_vessel_does_not_compete_with_what_fills_it():
    assert "fruit" not in rival_names("basket") and "basket" not in rival_names("fruit")


def test_an_unlisted_noun_is_searched_for_as_it_is():
    assert rival_names("oscilloscope") == set(COMMON_NAMES)
    assert stance_of("oscilloscope") is Stance.ANYWHERE


def test_a_compound_stands_as_its_head_does():
    assert stance_of("fire door") is Stance.IN_WALL


def test_a_picture_is_searched_for_whatever_it_shows():
    assert seen_as("circus poster") == "poster"
    assert seen_as("cuckoo clock") == "cuckoo clock"


def test_sorts_of_door_are_doors():
    assert is_door("fire door")
    assert not is_door("window")


def test_areas_are_told_from_the_objects_in_them():
    assert "sink" in contents_of("kitchen")
    assert contents_of("kitchen area") == contents_of("kitchen")
    assert contents_of("kitchen table") is None
