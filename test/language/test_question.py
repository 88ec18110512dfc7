import random
from pathlib import Path

import pytest
from support.questions import brief, read_table

from camcue_ros.language.question.reader import parse_question, turn_in_question

TUNING = read_table(Path(__file__).with_name("questions_tuning.txt"))
HELD_OUT = read_table(Path(__file__).with_name("questions_held_out.txt"))


def misread(rows):
    meanings = [(text, brief(parse_question(text, options)), meaning) for text, options, meaning in rows]
    return [row for row in meanings if row[1] != row[2]]


@pytest.mark.slow
def test_wordings():
    assert misread(TUNING) == []


@pytest.mark.slow
def test_wordings_that_no_rule_was_written_for():
    assert len(misread(HELD_OUT)) <= 0.2 * len(HELD_OUT)


@pytest.mark.slow
@pytest.mark.parametrize(
    "retype",
    [str.upper, lambda text: f"  {text}\r\n".replace(" ", "  "), lambda text: text.replace("'", "\u2019")],
)
def test_typing_does_not_matter(retype):
    rows = [(retype(text), tuple(map(retype, options)), meaning) for text, options, meaning in TUNING]
    assert misread(rows) == []


@pytest.mark.parametrize("label", ["{}. ", "({}) ", "{}) ", "{}: "])
def test_replies_are_the_options_as_given(label):
    options = [label.format(letter) + text for letter, text in zip("AB", ("A lamp", "A bed"), strict=True)]
    question = parse_question("Which is nearer?", options)
    assert list(question.replies) == options
    assert brief(question) == "rank near: a lamp|a bed"


@pytest.mark.parametrize(
    ("text", "degrees"),
    [
        ("If I turn around, can I see the door?", 180),
        ("What is ahead when you turn to your left?", 90),
        ("After turning 45 degrees to the right, is the bed visible?", -45),
        ("Should I turn left or right to see the bed?", 0),
        ("If I look at the bed, is the lamp on my left?", 0),
    ],
)
def test_turns(text, degrees):
    assert turn_in_question(text) == degrees


@pytest.mark.slow
def test_jumbled_words_never_raise_and_replies_are_always_options():
    generator = random.Random(0)
    words = [word for text, _, _ in TUNING for word in text.split()]
    offered = [options for _, options, _ in TUNING]
    for _ in range(1500):
        text = generator.choice(TUNING)[0].split()
        for _ in range(generator.randrange(4)):
            at = generator.randrange(len(text) + 1)
            text[at : at + generator.randrange(3)] = generator.sample(words, generator.randrange(3))
        options = generator.choice(offered)
        question = parse_question(" ".join(text), options)
        if options:
            assert set(getattr(question, "replies", ())) <= set(options)


@pytest.mark.parametrize(
    ("text", "options", "meaning"),
    [
        ("Would the kettle make it into the snapshot?", "", "whether kettle: visible"),
        ("Is the kettle caught on camera?", "", "whether kettle: visible"),
        ("Could I get a glimpse of the kettle while I iron?", "", "whether kettle: visible"),
        ("Determine whether a kettle is depicted.", "", "whether a kettle: visible"),
        ("Does the painting have a signature?", "", "other painting"),
        ("Does the room have the standing desk?", "", "whether desk: anywhere"),
        ("How many stools get photographed?", "", "count a stool[visible]"),
        ("How many stools are there?", "", "count a stool"),
        ("Of the three stools, how many are on my left?", "", "count a stool[@90]"),
        ("How many books, old or new, are on the piano?", "", "count a book[on piano]"),
        ("How many jars of sweets does the shelf carry?", "", "count a sweet jar[on shelf]"),
        ("Which is the least distant?", "Bed; Bin", "rank near: bed|bin"),
        ("Which lies beyond the other?", "Bed; Bin", "rank far: bed|bin"),
        ("Is the crimson mug behind the grey one?", "", "whether crimson mug: behind grey mug"),
        ("Is the red mug above or below the big one?", "", "where red mug: above big mug|below big mug"),
        ("Is the bin on the bed's left or its right?", "", "where bin: left of bed|right of bed"),
        ("Is the bin left or right of centre?", "", "where bin: picture -0.7 any|picture 0.7 any"),
        ("Is the bin on my left or right as I make the bed?", "", "where bin: @90|@-90"),
        ("What colour is the coat slung across the stool?", "", "colour coat[stool]"),
        ("What colour is the mug on the left?", "", "colour leftest mug[@90]"),
        ("What shade is the locker at the far end?", "", "colour farest locker[@0]"),
        ("What colour is the other bed?", "", "colour other bed[not near me]"),
        ("What colour are the handles of the wardrobe?", "", "other wardrobe"),
    ],
)  # fmt: skip
def test_kinds_of_wording(text, options, meaning):
    assert brief(parse_question(text, tuple(filter(None, options.split("; "))))) == meaning


@pytest.mark.parametrize(
    ("viewpoint", "text", "meaning"),
    [
        ("Amara is at the piano", "Is the bin behind Amara?", "whether bin: @180"),
        ("A tired nurse leans on the desk", "Is the bin behind the nurse?", "whether bin: @180"),
        ("At the desk, facing the nurse", "Is the bin behind the nurse?", "whether bin: behind nurse"),
        ("At the desk, facing Amara", "Is Amara on my left?", "whether amara: @90"),
        ("By the old Yamaha piano", "Is the old Yamaha piano visible?", "whether old yamaha piano: visible"),
    ],
)  # fmt: skip
def test_whoever_the_viewpoint_places_is_the_viewer(viewpoint, text, meaning):
    assert brief(parse_question(text, (), viewpoint)) == meaning


def test_a_long_ramble_is_passed_on():
    assert parse_question("Is the lamp " + "left of the bed " * 100) is None
