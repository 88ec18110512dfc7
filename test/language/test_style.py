import pytest

from camcue_ros.language.schema import Style
from camcue_ros.language.viewpoint import style


@pytest.mark.parametrize(("last", "expected"), [(-0.3, Style.SITUATION), (-0.2, Style.PHOTO)])
def test_rounding_does_not_break_a_tie_between_the_styles(monkeypatch, last, expected):
    monkeypatch.setattr(style, "_weights", lambda: {"next": 0.1, "to": 0.2, "you": last})
    assert style.find_style(["next", "to", "you"]) is expected
