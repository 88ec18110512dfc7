"""A noun phrase by itself, such as a question names."""

from dataclasses import replace

from camcue_ros.language.schema import Thing
from camcue_ros.language.viewpoint.mentions import find_mentions
from camcue_ros.language.viewpoint.rules import tag_words
from camcue_ros.language.viewpoint.tags import LINKS, Tag, find_spans
from camcue_ros.language.vocabulary import DETERMINERS
from camcue_ros.language.words import read_words


def parse_thing(phrase: str) -> Thing | None:
    """The thing that "the red chairs by the window" names, or None where the words name none."""
    words = read_words(phrase)
    while words and words[0] in DETERMINERS:
        del words[0]
    words = ["the", *words]
    # In a viewpoint a person or a camera is the viewer. Here each is tagged as any object would be.
    objects = ["object" if word in ("person", "camera") else word for word in words]
    spans = find_spans(words, tag_words(objects, measures=False))
    # There is no camera here, so whatever follows the first noun phrase picks it out.
    spans[1:] = [
        span if span.tag in LINKS else replace(span, tag=Tag.AWAY if span.tag is Tag.FAR_FROM else Tag.BY)
        for span in spans[1:]
    ]
    mentions = find_mentions(words, spans)
    return mentions[0].thing if mentions else None
