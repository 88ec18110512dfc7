"""What the searches for one query's nouns add to the map that it sees."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from camcue_ros.object_map.findings import Finding, pooled
from camcue_ros.object_map.identity import FIRST_DERIVED_ID
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import Kind, box


def entry(identity, name, confidence, **other_names):
    item = box(name, confidence, np.array([identity, 0.0, 1.0]), np.ones(3), 0.0, np.zeros(2), Kind.THING)
    names = {each.replace("_", " "): chance for each, chance in other_names.items()}
    return replace(item, id=identity, other_names=names)


def laid_over(objects, findings):
    for finding in pooled(findings):
        objects = finding.over(objects)
    return ObjectMap(tuple(objects), (), frozenset(finding.noun for finding in findings))


@pytest.mark.parametrize("others", [[], [entry(2, "washing machine", 0.9)]])
def test_the_search_for_a_general_noun_does_not_undo_that_for_one_of_its_sorts(others):
    printer = entry(1, "printer", 0.85, coffee_machine=0.1)
    verified = Finding("coffee machine", (entry(1, "coffee machine", 0.8),))
    general = Finding("machine", (entry(1, "printer", 0.85, coffee_machine=0.1), *others))
    for findings in permutations([verified, general]):
        found = laid_over([printer], findings)
        assert found.presence("coffee machine") == 0.8
        assert {item.id: item.confidence for item in found.find("machine")}[1] == 0.8


def test_a_noun_that_was_not_found_takes_what_the_search_for_another_came_across():
    balcony = Finding("balcony", (entry(1, "door", 0.7), entry(2, "lamp", 0.7), entry(3, "piano", 0.3)))
    found = laid_over([], [balcony, Finding("door", ()), Finding("piano", ())])
    assert [item.name for item in found.objects] == ["door"]


def test_a_noun_that_was_found_takes_nothing_from_another_search():
    balcony, door = Finding("balcony", (entry(1, "door", 0.9),)), Finding("door", (entry(2, "door", 0.6),))
    assert [item.id for item in laid_over([], [balcony, door]).objects] == [2]


def test_what_a_search_has_ruled_out_stays_ruled_out():
    door = Finding("door", (entry(1, "picture", 0.4, door=0.02),))
    balcony = Finding("balcony", (entry(1, "door", 0.6), entry(2, "door", 0.7)))
    found = laid_over([entry(1, "door", 0.45)], [balcony, door])
    assert {item.id: item.confidence for item in found.find("door")} == {2: 0.7, 1: 0.02}


def test_a_new_object_that_two_searches_find_is_there_once():
    one, elsewhere = entry(1, "coffee machine", 0.8), entry(5, "coffee machine", 0.8)
    first, again, other = (
        replace(item, id=FIRST_DERIVED_ID + number) for number, item in enumerate([one, one, elsewhere])
    )
    found = laid_over([], [Finding("coffee machine", (again, other)), Finding("machine", (first,))])
    assert [item.id for item in found.objects] == [first.id, other.id]
