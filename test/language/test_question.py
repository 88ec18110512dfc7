import random
from pathlib import Path

import pytest
from support.questions import brief, read_table

from camcue_ros.language.question import parse_question, turn_in_question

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


def test_a_long_ramble_is_passed_on():
    assert parse_question("Is the lamp " + "left of the bed " * 100) is None
