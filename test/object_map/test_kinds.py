import pytest

from camcue_ros.object_map.kinds import (
    BACKGROUND,
    Stance,
    contents_of,
    is_door,
    rivals,
    seen_as,
    stance_of,
    synonyms,
)


def rival_names(noun):
    return {name for name, is_rival in zip(BACKGROUND, rivals(noun), strict=True) if is_rival}


@pytest.mark.parametrize(
    "noun, kin", [("couch", "sofa"), ("chair", "armchair"), ("armchair", "chair"), ("round table", "table")]
)
def test_a_noun_does_not_compete_with_its_kin(noun, kin):
    assert kin not in rival_names(noun)
    assert {"bed", "wall"} <= rival_names(noun)


def test_sorts_of_one_thing_compete_with_each_other():
    assert "coffee table" in rival_names("dining table")
    assert "coffee table" not in rival_names("table")


def test_an_unlisted_noun_is_searched_for_as_it_is():
    assert synonyms("oscilloscope") == ("oscilloscope",)
    assert rival_names("oscilloscope") == set(BACKGROUND)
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
