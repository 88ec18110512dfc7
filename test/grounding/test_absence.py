"""Which unseen things a pose can do without."""

from types import SimpleNamespace

import pytest

from camcue_ros.errors import NotFoundError
from camcue_ros.grounding.absence import check_presence
from camcue_ros.language.schema import WALL, Anchor, Constraint, Description, Relation, Thing

DESK, DOOR, HARP, PIANO = map(Thing, ("desk", "door", "harp", "piano"))
SCENE = SimpleNamespace(presence=lambda noun: float(noun in ("desk", "door", WALL)), searched=frozenset())


def missing(*constraints):
    return check_presence(Description(tuple(Constraint(*parts) for parts in constraints)), SCENE)


def test_being_between_needs_both_things_unless_something_else_places_the_camera():
    with pytest.raises(NotFoundError, match="harp"):
        missing((Relation.BETWEEN, DESK, HARP), (Relation.FACING, DOOR))
    assert missing((Relation.BETWEEN, DESK, HARP), (Relation.NEAR, DOOR)) == [HARP]


def test_headings_do_not_stand_in_for_an_absent_place():
    with pytest.raises(NotFoundError, match="piano"):
        missing((Relation.AT, PIANO), (Relation.FACING, DOOR), (Relation.IN_VIEW, DESK))


def test_an_unfamiliar_thing_in_hand_is_not_needed():
    assert missing((Relation.AT, Thing("stapler")), (Relation.AT, DESK)) == [Thing("stapler")]
    with pytest.raises(NotFoundError, match="harp"):
        missing((Relation.AT, HARP), (Relation.FACING, DESK))


def test_only_a_particular_wall_counts_as_a_landmark():
    places = (Relation.NEAR, PIANO), (Relation.NEAR, DESK)
    assert missing(*places, (Relation.FACING, Thing(WALL, anchors=(Anchor(DOOR),)))) == [PIANO]
    with pytest.raises(NotFoundError, match="piano"):
        missing(*places, (Relation.FACING, Thing(WALL)))
