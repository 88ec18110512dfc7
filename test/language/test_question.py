import random
from itertools import pairwise
from pathlib import Path

import pytest

from camcue_ros.language.question.binding import bound
from camcue_ros.language.question.decoding import decode, decode_choice
from camcue_ros.language.question.labels import Ask, Role, Slot
from camcue_ros.language.question.reader import QuestionReader
from camcue_ros.language.request import read_request
from camcue_ros.language.viewpoint.rules import RuleParser
from camcue_ros.offline.training import grammar as grammar_module
from camcue_ros.offline.training.grammar import Grammar, labelled
from camcue_ros.offline.training.reader import main as train
from camcue_ros.query import Query

READER = QuestionReader()
LINES = Path(__file__).with_name("questions.txt").read_text(encoding="utf-8").splitlines()
ROWS = [[part.strip() for part in line.split("::")] for line in LINES if not line.startswith("#")]


def program_of(question, options):
    program = READER.read(question).program
    options = [READER.read_option(option) for option in filter(None, options.split("; "))]
    return str(bound(program, options, None)).replace(", yes | no", "")


def request_for(question, viewpoint=""):
    return read_request(Query(viewpoint, question), RuleParser(), READER)


def test_nine_in_ten_new_wordings_give_the_labelled_program():
    misread = [(*row, got) for row in ROWS if (got := program_of(*row[:2])) != row[2]]
    assert len(misread) <= len(ROWS) / 10, misread


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("S{[cups]n} [on]on [the]the [desk]n [by]near [the]the [door]n", "cup, on(the desk[near(the door)])"),
        ("S{[cups]n} [behind me]Back and [to the right]Right", "cup, toward(-135)"),
        ("S{[cups]n} [not]not [within]atmost [3]num [feet]unit", "cup, not within(0..0.9144)"),
        ("S{[cups]n} [in front of]front [me]me", "cup, toward(0)"),
        ("S{[cups]n} [on]on it", "cup, on, unread 'on'"),
        ("S{[cups]n} [that leak]x", "cup, unread 'that leak'"),
    ],
)
def test_labels_decode_to_a_program_and_what_has_no_place_is_unread(markup, expected):
    assert str(decode(Ask.COUNT, list(labelled(markup)))) == f"count({expected})"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("S{[big]m [appliance]use}", "biggest thing[for 'appliance']"),
        ("S{[little]m [thing]thing}", "smallest thing"),
        ("S{[big]m [chair]n}", "big chair"),
        ("S{[padded]m [furniture]use}", "thing[for 'furniture'], unread 'padded'"),
        ("S{[next]nearest [tall]m [appliance]use}", "nearest thing[for 'appliance'], unread 'tall'"),
    ],
)
def test_a_size_with_no_noun_ranks_the_answers(markup, expected):
    assert str(decode(Ask.WHAT, list(labelled(markup)))) == f"what({expected})"


def test_any_labels_decode():
    rng = random.Random(0)
    words = ["the", "sofa", "3", "1.5", "m", "red", "left", "half", ",", "²"]
    for _ in range(2000):
        tagged = [(rng.choice(words), rng.choice(list(Slot)), rng.choice(list(Role))) for _ in range(8)]
        program = decode(rng.choice(list(Ask)), tagged)
        assert str(program).startswith(program.ask.value)
        assert decode_choice("text", tagged).text == "text"


def test_the_templates_decode_whole(monkeypatch):
    monkeypatch.setattr(grammar_module, "NOISE", grammar_module.Noise(typo=0))
    grammar = Grammar(seed=1)
    examples = [each for each in (grammar.draw() for _ in range(1500)) if each.is_tagged]
    for each in examples:
        meant = {role for _, _, role in each.words} & {Role.UNREAD, Role.STATE, Role.PRONOUN}
        # The test above has these: no map says which furniture is padded.
        meant |= {(Role.MODIFIER, Role.USE)} & set(pairwise(role for _, _, role in each.words))
        if not meant and each.ask not in (Ask.REPLY, Ask.LOOK, Ask.LOOK_WHETHER):
            assert decode(each.ask, each.words).unread == (), each


@pytest.mark.parametrize(
    ("question", "given", "viewpoint"),
    [
        ("If I stand at the door, is the bin on my right?", "", "i stand at the door"),
        ("sitting on the sofa: is the lamp lit?", "", "sitting on the sofa"),
        ("What would I see from the bed?", "from where you are", "from the bed"),
        ("Is the bin on my left? I'm at the door.", "", "i'm at the door"),
        ("Can somebody frying eggs see the TV?", "", "somebody frying eggs"),
        ("Take me to the printer", "", "Take me to the printer"),
        ("How far is the bed from the door?", "", ""),
        ("Hey robot, is the door open?", "", ""),
        ("Can she see the lamp from where she is?", "Mum is on the sofa", "Mum is on the sofa"),
    ],
)
def test_a_viewpoint_inside_the_question_is_used(question, given, viewpoint):
    assert request_for(question, given).query.viewpoint == viewpoint


def test_it_is_what_the_viewpoint_looks_at():
    request = request_for("What colour is it?", "on the bed, facing the wardrobe, with the door behind me")
    assert str(request.question) == "colour(the wardrobe)"


def test_a_question_past_the_limit_is_not_read():
    assert READER.read("Is the lamp " + "left of the bed " * 100).probability == 0


@pytest.mark.slow
def test_one_command_trains_a_reader(tmp_path):
    assert train(["--out", str(tmp_path), "--sentences", "48"]) == 0
    assert QuestionReader(tmp_path).read("Where is the lamp?").probability < 0.5


def test_a_turn_that_is_forbidden_is_not_made():
    assert READER.read("Can I see the game controller without turning round?").program.turn_degrees == 0
    assert READER.read("Can I see the game controller if I turn round?").program.turn_degrees == 180


def test_a_whole_order_is_not_taken_for_one_of_its_ends():
    question = "Order these from nearest to farthest: the sofa, the lamp and the door"
    assert "unread 'nearest to farthest'" in program_of(question, "")
