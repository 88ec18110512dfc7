"""Viewpoints that are folded into the question."""

import re

_AUXILIARY = r"(?:is|are|was|were|am|do|does|did|can|could|would|will|should)"
# "Which is by the door" and "where the lamp is" describe a thing; they do not begin a question.
_ASKING = (
    r"(?:what(?:'?s)?|how (?:many|much|far|close|big|tall)|which(?! (?:is|are|has|have|stands|faces)\b)"
    rf"|where(?:'s| {_AUXILIARY})|on which|in which|describe|tell me|count|list"
    rf"|(?<!which )(?<!that )(?<!there ){_AUXILIARY} (?:i|you|we|he|she|it|there|the|an?|any\w*|my|your))\b"
)
_AFTER_A_BREAK = re.compile(
    rf"[,:;.!\u2013\u2014-]\s+(?:(?:then|so|now|and) )?(?={_ASKING}|which|{_AUXILIARY}\b)", re.I
)
_QUESTION = re.compile(rf"(?<![\w']){_ASKING}", re.I)
_STARTS_ASKING = re.compile(rf"(?:please )?(?:{_ASKING}|(?:{_AUXILIARY}|which|where|who|how)\b)", re.I)
_TRAILING = re.compile(
    r",? (?:(?=(?:if|when|while|whilst|once|as|assuming|supposing) "
    r"(?:i|i'm|im|you|you're|we|someone|the camera)\b)"
    r"|(?:when|while|whilst|if) (?=\w+ing\b|seated|sat\b)"
    r"|(?:for|to|by) (?=(?:someone|somebody|a person) )"
    r"|(?<=, )(?=standing|sitting|seated|lying|facing|looking|from )"
    r"|(?<=[iu] see )(?=standing|sitting|seated|lying|facing|looking))",
    re.I,
)
# "From" begins a viewpoint after words of seeing, but not in "how far is the bed from the door".
_SEEN_FROM = re.compile(
    r"\b(?:see|seen|visible|view|look|looks|like|spot|sight|left|right|hidden|behind me|front of me)\b"
    r"(?:(?!\b(?:far|away|across|farthest|furthest|farther|further)\b).)*?( )from ",
    re.I,
)
_LEAD_IN = re.compile(r"^(?:if|when|while|whilst|once|suppose|supposing|assuming)\s+(?:that\s+)?", re.I)
_COURTESY = re.compile(r"(?:\W|\b(?:please|hey|hi|hello|ok|okay|so|now|and|robot|quick question)\b)*", re.I)


def split_viewpoint(question: str) -> tuple[str, str]:
    """The viewpoint inside a question, or "" where it has none, and the question that remains."""
    text = " ".join(question.split())
    viewpoint, rest = "", text
    if not _STARTS_ASKING.match(text):
        viewpoint, rest = _split_leading(text)
    if _COURTESY.fullmatch(viewpoint):
        viewpoint = ""
    trailing, rest = _split_trailing(rest)
    viewpoint = ", ".join(_LEAD_IN.sub("", part).strip(" ,:;.?!-") for part in (viewpoint, trailing) if part)
    return (viewpoint, rest[:1].upper() + rest[1:]) if viewpoint else ("", question)


def _split_leading(text: str) -> tuple[str, str]:
    for match in _AFTER_A_BREAK.finditer(text):
        rest = text[match.end() :]
        is_relative = re.match(r"which (?:is|are|has|stands)\b", rest, re.I) and _AFTER_A_BREAK.search(rest)
        if not is_relative:
            return text[: match.start()], rest
    asking = _QUESTION.search(text)
    return (text[: asking.start()], text[asking.start() :]) if asking else ("", text)


def _split_trailing(text: str) -> tuple[str, str]:
    first, mark, after = text.partition("? ")
    if after and not _STARTS_ASKING.match(after):  # "Is the bin on my left? I'm at the door."
        return after, first + mark.strip()
    cuts = [match.span() for match in [_TRAILING.search(text)] if match]
    cuts += [match.span(1) for match in [_SEEN_FROM.search(text)] if match]
    if not cuts:
        return "", text
    start, stop = min(cuts)
    viewpoint, colon, choices = text[stop:].partition(":")
    asked = re.sub(r"(?:,| as) (?:as )?(?:seen|viewed)$", "", text[:start]).rstrip(", ")
    return viewpoint, asked + (colon + choices if colon else "?")
