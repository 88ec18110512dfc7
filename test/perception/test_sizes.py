from camcue_ros.object_map.kinds import CLASSES
from camcue_ros.object_map.sizes import SizeLimits, size_limits


def test_every_common_name_has_limits_that_a_thing_could_meet():
    for name in (name for kind in CLASSES for name in kind.names):
        limits = size_limits(name)
        assert limits.least_depth <= limits.most_width, name
        assert 0 < limits.least_size < max(limits.most_width, limits.most_height), name


def test_an_uncommon_noun_has_none():
    assert size_limits("toy car") == SizeLimits()
