import numpy as np
import pytest

from camcue_ros.errors import InvalidQueryError
from camcue_ros.query import Query


@pytest.mark.parametrize(
    "fields, cause",
    [
        ({"viewpoint": " \n"}, "viewpoint is empty"),
        ({"viewpoint": "x" * 2001}, "2000 or fewer"),
        ({"viewpoint": "here", "question": "x" * 2001}, "2000 or fewer"),
        ({"viewpoint": "here", "question": "which?", "options": ("a",) * 27}, "26 or fewer"),
        ({"viewpoint": "here", "question": "which?", "options": ("a" * 201,)}, "200 or fewer"),
        ({"viewpoint": "here", "question": "which?", "options": ("a", " ")}, "option is empty"),
        ({"viewpoint": "here", "options": ("a", "b")}, "no question"),
        ({"camera_pose": np.full((4, 4), np.nan)}, "not finite"),
        ({"camera_pose": np.diag([2.0, 1, 1, 1])}, "not a rotation"),
        ({"camera_pose": np.diag([-1.0, 1, 1, 1])}, "not a rotation"),
    ],
)
def test_a_bad_query_is_refused_with_its_cause(fields, cause):
    with pytest.raises(InvalidQueryError, match=cause):
        Query(**fields)
