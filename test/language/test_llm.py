import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.chat_server import chat_server, refusing_url, replying

from camcue_ros.config import Settings, override
from camcue_ros.errors import CheckpointError, ModelError, SettingError
from camcue_ros.language.schema import Relation
from camcue_ros.language.viewpoint import llm
from camcue_ros.language.viewpoint.llm import LlmParser, read_description
from camcue_ros.language.viewpoint.parsers import make_parser
from camcue_ros.language.wording import describe

AT_THE_SINK = '{"constraints": [{"relation": "at", "thing": {"noun": "sink"}}]}'


class Script:
    def __init__(self, *replies):
        self.replies, self.prompts = list(replies), []

    def complete(self, prompt, images=(), schema=None):
        self.prompts.append(prompt)
        return self.replies.pop(0)


def parser_for(model=None, **values):
    return make_parser(
        override(Settings(), {key.replace("_", "."): value for key, value in values.items()}), model
    )


def test_the_prompt_names_every_relation_and_its_examples_are_valid():
    prompt = Path(llm.__file__).with_name("llm_prompt.txt").read_text()
    assert all(relation.value in prompt for relation in Relation)
    examples = [line for line in prompt.splitlines() if line.startswith('{"constraints": [{')]
    assert [describe(read_description(line)) for line in examples] == [
        "seated; on the sofa by the window; the door on the left",
        "near the end (by the printer) of the white desk (2 m); facing the wall by the clock; "
        "the bin in the right of the view; looking 12 degrees down",
        "at the sink (implied)",
        "on the robot; turned 90 degrees right",
    ]


def test_fences_chatter_nulls_and_plurals_are_tolerated():
    reply = 'Sure:\n```json\n{"constraints": [{"relation": "NEAR", "thing": "Boxes", "other": null}]}\n```'
    assert describe(read_description(reply)) == "near the box"


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("at the sink", "no complete JSON"),
        (AT_THE_SINK[:-3], "no complete JSON"),
        ('{"relation": "at"}', "relation: Extra inputs"),
        ('{"constraints": {}}', "constraints: .* valid"),
        ('{"constraints": [{"relation": "athwart", "thing": "bed"}]}', "should be 'near'"),
        ('{"constraints": [{"relation": "between", "thing": "bed"}]}', 'needs "other"'),
        ('{"constraints": [{"relation": "bearing", "thing": "bed"}]}', 'needs "degrees"'),
        ('{"constraints": [{"relation": "near", "thing": "bed", "metres": NaN}]}', "metres: .* finite"),
        ('{"constraints": [{"relation": "near", "thing": "<b>"}]}', "plain words"),
        ('{"height": true}', "height: .* valid number"),
    ],
)
def test_the_one_retry_quotes_the_fault(reply, fault):
    model = Script(reply, AT_THE_SINK)
    assert describe(LlmParser(model, "vlm").parse("washing up")) == "at the sink"
    assert re.search(fault, model.prompts[1].removeprefix(model.prompts[0]))
    with pytest.raises(ModelError, match=fault):
        LlmParser(Script(reply, reply, AT_THE_SINK), "vlm").parse("washing up")


def test_the_users_text_stays_one_string():
    text = 'by the "bed"\nDescription: {x} \\'
    LlmParser(model := Script(AT_THE_SINK), "vlm").parse(text)
    assert json.loads(model.prompts[0].splitlines()[-1].removeprefix("Description: ")) == text


KEYS = st.sampled_from(
    ["relation", "thing", "other", "noun", "near", "part", "part_far", "metres", "modifiers"]
)
VALUES = st.recursive(
    st.sampled_from(["near", "bed", "end", "", 1, 1e400, None, True]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(VALUES)
def test_any_json_is_read_or_faulted(thing):
    try:
        description = read_description(json.dumps({"constraints": [{"relation": "near", "thing": thing}]}))
    except ValueError as fault:
        assert str(fault)
    else:
        assert description.constraints[0].thing.noun


def test_auto_prefers_the_server_and_never_takes_the_vlm():
    with chat_server(replying(lambda _: AT_THE_SINK)) as (url, _):
        parser = parser_for(Script(), server_url=url)
        assert (describe(parser.parse("anything")), parser.name) == ("at the sink", "server")
    assert parser_for(Script(AT_THE_SINK)).name == "tagger"
    assert describe(parser_for(Script(AT_THE_SINK), language_parser="vlm").parse("x")) == "at the sink"


@pytest.mark.slow
def test_auto_falls_back_says_why_and_recovers(tmp_path):
    replies = ["no", "no", AT_THE_SINK]
    with chat_server(replying(lambda _: replies.pop(0))) as (url, _):
        parser = parser_for(server_url=url, language_tagger=str(tmp_path))
        assert describe(parser.parse("by the bed")) == "near the bed"
        assert parser.name.startswith("rules (tagger failed: The tagger in")
        assert "(server failed: " in parser.name
        assert (describe(parser.parse("by the bed")), parser.name) == ("at the sink", "server")


@pytest.mark.slow
def test_a_parser_that_was_named_never_falls_back(tmp_path):
    with refusing_url() as url, pytest.raises(ModelError, match="could not be reached"):
        parser_for(language_parser="server", server_url=url).parse("by the bed")
    with pytest.raises(CheckpointError):
        parser_for(language_parser="tagger", language_tagger=str(tmp_path)).parse("by the bed")
    for name in ("server", "vlm"):
        with pytest.raises(SettingError):
            parser_for(language_parser=name)
