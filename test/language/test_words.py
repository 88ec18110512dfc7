import pytest

from camcue_ros.language.viewpoint import measures
from camcue_ros.language.words import read_words, respell, split_words
from camcue_ros.object_map.names import singular


def test_text_is_read_alike_however_it_is_typed():
    typed = "\ufeff It\u2019s 1,5m from the SOFA\u2019s arm \u2014 at 2 o\u2019clock!\r\n"
    assert " ".join(split_words(typed)) == "it is 1.5 m from the sofa 's arm , at 2 o'clock ."


@pytest.mark.parametrize("mark", [" / ", " | ", "->", " => ", "\u2192"])
def test_marks_between_things_keep_them_apart(mark):
    assert split_words(f"copier{mark}sink") == ["copier", ",", "sink"]


@pytest.mark.slow
def test_typos_are_mended():
    typed = "standng behnd teh tabel, facign the widnow adn the frigde"
    assert " ".join(read_words(typed)) == "standing behind the table , facing the window and the fridge"


@pytest.mark.slow
@pytest.mark.parametrize("word", ["cable", "gable", "stoop", "planer", "widow", "crater", "lidar", "roomba"])
def test_a_word_that_is_merely_unlisted_is_left_alone(word):
    assert respell(word) == word


def test_singular():
    plurals = "boxes bookshelves benches vases trolleys canopies glasses mattress cactus stairs tvs"
    singulars = "box bookshelf bench vase trolley canopy glass mattress cactus stairs tv"
    assert " ".join(map(singular, plurals.split())) == singulars


@pytest.mark.parametrize(
    ("read", "text", "value"),
    [
        *(
            (measures.read_metres, text, metres)
            for text, metres in {
                "1.5m": 1.5,
                "80 cm": 0.8,
                "eighteen inches": 0.4572,
                "a dozen paces": 8.4,
                "half a metre": 0.5,
                "a metre and a half or so": 1.5,
                "two and a half meters": 2.5,
                "three quarters of a metre": 0.75,
                "two thirds of a metre": 2 / 3,
                "one point two metres": 1.2,
                "2-3 m": 2.5,
                "a step or two": 1.05,
                "a couple of paces": 1.4,
                "five foot six": 1.6764,
                "5'6\"": 1.6764,
                "arm's length": 0.6,
                "some way": None,
                "9" * 400 + " m": None,
            }.items()
        ),
        (measures.read_height, "knee height", 0.55),
        (measures.read_height, "four feet off the floor", 1.2192),
        (measures.read_height, "eye level", None),
        (measures.read_height, "above head height", 2.3),
        (measures.read_pitch, "a bit down", -12),
        (measures.read_pitch, "down a hair", -12),
        (measures.read_pitch, "slightly from below", 12),
        (measures.read_pitch, "up forty five degrees", 45),
        (measures.read_turn, "left", 90),
        (measures.read_turn, "a quarter turn to the right", -90),
        (measures.read_turn, "30\u00b0 clockwise", -30),
        (measures.read_turn, "right round", 180),
        (measures.read_bearing, "on my left", 90),
        (measures.read_bearing, "half right", -45),
        (measures.read_bearing, "left of my chair", 90),
        (measures.read_bearing, "at noon", 0),
        (measures.read_bearing, "ahead and to the left", 45),
        (measures.read_bearing, "right behind me", 180),
        (measures.read_bearing, "behind me on the right", -135),
        (measures.read_bearing, "at two o'clock", -60),
        (measures.read_bearing, "at my 9 oclock", 90),
        (measures.read_across, "on the left of the picture", -0.6),
        (measures.read_across, "at the right edge", 0.85),
        (measures.read_across, "right in the middle", 0),
    ],
)
def test_measures(read, text, value):
    assert read(split_words(text)) == pytest.approx(value)
