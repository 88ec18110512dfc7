"""Through the pipeline, on maps of boxes. The questions are model-written, and none is from the templates."""

import json

import numpy as np
import pytest
from support.staged_room import box, staged

from camcue_ros.answering import answerability
from camcue_ros.config import Settings
from camcue_ros.errors import (
    CamCueError,
    CannotTellError,
    InvalidQueryError,
    NotFoundError,
    NotUnderstoodError,
)
from camcue_ros.geometry.poses import camera_at
from camcue_ros.language.question.reader import QuestionReader
from camcue_ros.language.request import read_request
from camcue_ros.language.viewpoint.rules import RuleParser
from camcue_ros.object_map.file import parse_map
from camcue_ros.pipeline import Pipeline
from camcue_ros.query import Query
from camcue_ros.stages import Answer, Grounding, Situation

BEDROOM = [
    ("floor", (2.5, 2, -0.05), (5, 4, 0.1), {}),
    ("bed", (1, 3, 0.3), (2, 1.6, 0.6), {"last_seen_ns": 400 * 10**9}),
    ("desk", (4.6, 2, 0.37), (0.7, 1.4, 0.74), {}),
    ("laptop", (4.6, 2.2, 0.8), (0.25, 0.35, 0.1), {"last_seen_ns": 100 * 10**9}),
    ("chair", (3.9, 2, 0.45), (0.5, 0.5, 0.9), {}),
    ("chair", (2.5, 0.4, 0.45), (0.5, 0.5, 0.9), {"confidence": 0.55}),
    ("chair", (3.5, 3.5, 0.45), (0.5, 0.5, 0.9), {"confidence": 0.45}),
    ("wardrobe", (0.8, 0.3, 1), (1.2, 0.6, 2), {}),
    ("shelf", (4.85, 0.8, 1.7), (0.3, 0.8, 0.1), {}),
    ("guitar", (2.6, 3.8, 0.5), (0.3, 0.2, 1), {"confidence": 0.3}),
]
POSE = camera_at((2.8, 2, 1.6), 0)
UNSEEN = [
    "Where's my passport?",
    "Where did Grandad leave his walking stick?",
    "What colour is the armchair?",
    "How far off is the fridge?",
    "Is the dishwasher finished?",
    "What's the rabbit eating?",
    "Is the skateboard under the bed?",
    "Is the laptop on the piano?",
    "What is on top of the microwave?",
    "Which is nearer, the desk or the fireplace?",
    "How many books are on the mantelpiece?",
    "Which way is the bathtub?",
    "Is the television switched on?",
    "How tall is the Christmas tree?",
    "Can I reach the kettle?",
    "When did you last see my hearing aids?",
    "Is the printer left or right of the bed?",
    "What does the calendar say?",
    "Which way do I go to wash my hands?",
    "Where is the guitar?",
]
UNKNOWABLE = [
    "Who slept in this bed?",
    "Whose laptop is that?",
    "Why is the chair pulled out?",
    "What did the wardrobe cost?",
    "What's the password for the laptop?",
    "Was the desk tidier on Sunday?",
    "Did anybody come in overnight?",
    "How old is the bed?",
    "Is it going to snow this afternoon?",
    "What am I having for lunch?",
    "Where did we buy that desk?",
    "How heavy is the wardrobe?",
    "Does my sister like this room?",
    "What's the landlord's phone number?",
    "Has the furniture been rearranged since last month?",
    "What is the tallest mountain in Africa?",
    "what about the other side?",
    "and if I crouch down?",
    "How far away is it?",
    "Will the parcel arrive by Friday?",
]
FOREIGN = [
    "Wo habe ich meinen Laptop gelassen?",
    "Combien de chaises y a-t-il dans la chambre ?",
    "¿Está la cama a mi derecha?",
    "Di che colore è l'armadio?",
    "Waar staat het bureau?",
    "Czy łóżko jest po lewej stronie?",
    "Где мой ноутбук?",
    "ベッドはどこにありますか",
    "A cadeira está perto da mesa?",
    "Yatak hangi tarafta?",
]


@pytest.fixture(scope="module")
def pipeline():
    objects = [{"name": name, "centre": centre, "size": size, **rest} for name, centre, size, rest in BEDROOM]
    return Pipeline(Settings(), parse_map(json.dumps({"floor_z": 0, "objects": objects})))


def outcome(pipeline, question, *options):
    try:
        return pipeline.ask(Query("", question, options, POSE)).answer
    except CamCueError as error:
        return error


@pytest.mark.parametrize(
    ("questions", "error", "cause"),
    [
        (UNSEEN, NotFoundError, "was ever seen"),
        (UNKNOWABLE, CannotTellError, ""),
        (FOREIGN, NotUnderstoodError, "another language"),
    ],
)
def test_none_is_answered_and_nine_in_ten_get_the_right_cause(pipeline, questions, error, cause):
    outcomes = {question: outcome(pipeline, question) for question in questions}
    assert [question for question, got in outcomes.items() if isinstance(got, str)] == []
    wrong = {
        question: got for question, got in outcomes.items() if type(got) is not error or cause not in str(got)
    }
    assert len(wrong) <= len(questions) / 10, wrong


@pytest.mark.parametrize(
    "viewpoint", ["am Schreibtisch sitzend", "de pie junto a la cama", "devant l'armoire"]
)
def test_another_language_is_named_for_a_viewpoint_too(pipeline, viewpoint):
    with pytest.raises(NotUnderstoodError, match="viewpoint seems to be in another language"):
        pipeline.ask(Query(viewpoint))


def test_options_do_not_force_an_answer_about_what_was_never_seen(pipeline):
    assert isinstance(outcome(pipeline, "Where is the teapot?", "On the desk", "On the bed"), NotFoundError)
    assert outcome(pipeline, "Where is the teapot?", "On the desk", "There isn't one") == "There isn't one"
    assert outcome(pipeline, "Where is the laptop?", "On the desk", "There isn't one") == "On the desk"
    assert outcome(pipeline, "Can I see the teapot?", "Yes", "No") == "No"


@pytest.mark.parametrize(
    "question",
    [
        "How many chairs are broken?",
        "Is there an empty chair?",
        "Where is the laptop, and how many chairs are there?",
        "Is the wardrobe open?",
        "What colour is the desk?",
        "Is the laptop blue?",
    ],
)
def test_the_map_does_not_answer_a_part_of_a_question_or_what_needs_pixels(pipeline, question):
    assert isinstance(outcome(pipeline, question), CannotTellError | NotUnderstoodError)


def test_the_list_the_counts_and_is_there_agree(pipeline):
    listed = [item.name for item in pipeline.objects.map().things()]
    said = outcome(pipeline, "What's in this room?").lower()
    for noun in ("chair", "bed", "laptop", "guitar", "piano"):
        assert outcome(pipeline, f"How many {noun}s are there?") == str(listed.count(noun))
        assert outcome(pipeline, f"Is there a {noun}?") == ("Yes" if noun in listed else "No")
        assert (noun in said) == (noun in listed)
    assert listed.count("chair") == 2


def test_where_is_it_says_where_and_gives_a_goal_that_faces_it(pipeline):
    result = pipeline.ask(Query(question="Where's my laptop?"))
    to_laptop = np.array([4.6, 2.2]) - result.nav_goal[:2, 3]
    assert result.answer == "On the desk" and np.linalg.norm(to_laptop) < 1.6
    assert result.nav_goal[:2, 0] @ to_laptop > 0.9 * np.linalg.norm(to_laptop)


def test_other_questions_with_no_viewpoint_send_the_robot_nowhere(pipeline):
    result = pipeline.ask(Query(question="When did you last see the laptop?"))
    assert result.answer.startswith("5 minutes ago") and result.nav_goal is None
    with pytest.raises(InvalidQueryError, match="from where you are"):
        pipeline.ask(Query(question="What is on my left?"))


def test_an_object_is_called_by_the_users_name_for_it():
    objects = [{"name": name, "centre": centre, "size": size} for name, centre, size, _ in BEDROOM]
    named = Pipeline(Settings(), parse_map(json.dumps({"objects": objects})))
    named.objects.name(named.objects.find("desk")[0].id, "Ada's writing nook")
    assert named.ask(Query(question="Where is the laptop?")).answer == "On Ada's writing nook"
    assert named.ask(Query(question="What is on Ada's writing nook?")).answer == "A laptop"


class Inventor:
    """A model that is sure of an answer to anything."""

    def answer(self, situation):
        return Answer("1234", 0.99, "vlm second pass")


def ask_model(question):
    scene = staged(box("door", (2, 0, 1)))
    request = read_request(Query("", question, (), POSE), RuleParser(), QuestionReader())
    answerability.check_words(request, has_server=False)
    situation = Situation(request, scene, scene.object_map, Grounding(POSE, 1.0, "given"), None)
    return answerability.answer(situation, [Inventor()])


def test_the_rule_holds_for_a_model_too():
    assert ask_model("What is written on the door?").confidence < 0.5
    with pytest.raises(NotFoundError):
        ask_model("What is written on the whiteboard?")
    with pytest.raises(CannotTellError):
        ask_model("What is the code for the door?")
