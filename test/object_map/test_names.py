import json

import pytest

from camcue_ros.object_map.file import parse_map
from camcue_ros.object_map.names import FIT, name_fit
from camcue_ros.object_map.objects import LISTED


def found(noun, *names):
    boxes = [{"name": name, "centre": [2 * n, 0, 0.5], "size": [1, 1, 1]} for n, name in enumerate(names)]
    return [item.name for item in parse_map(json.dumps(boxes)).find(noun) if item.confidence >= LISTED]


@pytest.mark.parametrize(
    ("noun", "name"),
    [
        ("couch", "sofa"),
        ("floor rug", "rug"),
        ("chair", "office chair"),
        ("chair", "armchair"),
        ("cupboard", "kitchen cabinets"),
        ("trashcan", "trash can"),
        ("pot", "teapot"),
        ("mice", "mouse"),
        ("oscilloscope", "oscilloscope 2"),
    ],
)
def test_a_noun_finds_the_names_that_it_means(noun, name):
    assert found(noun, name, "bed") == [name]


@pytest.mark.parametrize(
    ("noun", "name"),
    [
        ("table", "table lamp"),
        ("hair", "chair"),
        ("sofa", "bed"),
        ("phone", "head phones"),
        ("bed", "flower bed"),
    ],
)
def test_and_no_others(noun, name):
    assert found(noun, name) == []


def test_a_sort_of_thing_is_not_every_such_thing_where_the_map_has_that_sort():
    assert found("coffee table", "table", "coffee table", "dining table") == ["coffee table"]


def test_a_collective_word_finds_its_members_and_makes_no_kin_of_them():
    assert name_fit("appliances", "fridge") == name_fit("container", "cardboard box") == FIT.general
    assert name_fit("appliance", "sofa") == name_fit("kettle", "fridge") == 0


@pytest.mark.parametrize(("noun", "name"), [("wheelchair", "chair"), ("bed", "dog bed"), ("car", "toy car")])
def test_a_shared_last_word_does_not_always_make_a_thing_present(noun, name):
    assert name_fit(noun, name) < LISTED <= name_fit("bowl", "dog bowl")


@pytest.mark.parametrize(
    ("noun", "name"),
    [
        ("phone", "headphones"),
        ("phone", "microphone"),
        ("table", "vegetable"),
        ("washing machine", "dishwasher"),
        ("plate", "template"),
    ],
)
def test_a_name_is_not_its_last_letters(noun, name):
    assert name_fit(noun, name) == name_fit(name, noun) == 0


@pytest.mark.parametrize(
    ("noun", "name"), [("shelf", "bookshelves"), ("phone", "smartphone"), ("bag", "handbag")]
)
def test_a_compound_in_one_word_is_a_sort_of_its_head(noun, name):
    assert found(noun, name) == [name]


@pytest.mark.parametrize(
    ("noun", "broad", "other"),
    [
        ("backpack", "bag", "plastic bag"),
        ("television", "screen", "projector screen"),
        ("shelf", "rack", "coat rack"),
    ],
)
def test_a_broad_word_finds_its_sorts_and_does_not_make_one_into_another(noun, broad, other):
    assert found(broad, noun, other) == [noun, other]
    assert found(noun, broad, other) == []
