"""Who is looking. A viewpoint may be someone else's, and the question then speaks of the viewer as them."""

import re

from camcue_ros.language.vocabulary import DETERMINERS, KNOWN_WORDS, NOUNS

PERSON = (
    r"(?:robot|person|man|woman|user|child|kid|toddler|baby|boy|girl|lady|guy|adult|teenager|guest|visitor"
    r"|friend|colleague|co ?worker|neighbou?r|student|teacher|worker|employee|customer|patient|nurse|chef"
    r"|cook|resident|owner|host|occupant|operator|technician|courier|mother|father|mum|mom|dad|son|daughter"
    r"|sister|brother|wife|husband|partner|grand[mpdfs]\w+|granny|aunt|uncle)"
)
_SUBJECT = re.compile(
    rf"(?:^|[,.;:] |\b(?:imagine|suppose|if|where|so|and) )(?:an?|the|my|our|your) (?:\w+ )?({PERSON})\b"
)


def as_viewer(question: str, viewpoint: str) -> str:
    """The question, with "the viewer" for whoever the viewpoint says is there."""
    for role in _SUBJECT.findall(viewpoint.lower()):
        question = re.sub(rf"\b(?:the|my|our|your) (?:\w+ )??{role}\b", "the viewer", question, flags=re.I)
    if re.search(r"\b(?:i|me|my|you|your)\b", question, re.I):  # so anyone named is someone else
        return question
    shared = _names(question) & _names(viewpoint)
    return re.sub(r"\w+", lambda word: "the viewer" if word[0] in shared else word[0], question)


def _names(text: str) -> set[str]:
    """Words that may be a person's name. After a determiner or before a noun, one is a make or a title."""
    words = ["", *re.findall(r"\w+", text), ""]
    return {
        word
        for before, word, after in zip(words, words[1:], words[2:], strict=False)
        if word.istitle()
        and word.lower() not in KNOWN_WORDS
        and before.lower() not in DETERMINERS
        and after.lower() not in NOUNS
    }
