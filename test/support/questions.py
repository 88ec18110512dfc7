"""A parsed question on one line, so that a table can say what each wording means."""

import math

from camcue_ros.language.question import schema as q


def brief(item):
    match item:
        case None:
            return "-"
        case tuple():
            return "+".join(map(brief, item)) or "none"
        case dict():
            return "|".join(map(brief, item.values()))
        case bool():
            return "y" if item else "n"
        case q.Span(low, high):
            return f"{low:g}" + ("" if low == high else ".." if high == math.inf else f"..{high:g}")
        case q.Mention(thing, places, most, definite):
            words = [*([] if definite else ["a"]), *([most.value + "est"] if most else []), thing.phrase]
            extras = [anchor.thing.noun for anchor in thing.anchors] + list(map(brief, places))
            return " ".join(words) + (f"[{', '.join(extras)}]" if extras else "")
        case q.Visible(share):
            return "visible" if share == q.Span(0) else f"visible {brief(share)}"
        case q.Toward(degrees, _):
            return f"@{degrees:g}"
        case q.InPicture(across, down):
            return "picture " + " ".join("any" if at is None else f"{at:.1f}" for at in (across, down))
        case q.Beside(side, other):
            return f"{side.value} {_other(other)}"
        case q.Between(first, second):
            return f"between {_other(first)} and {_other(second)}"
        case q.Away(metres, origin):
            return f"{brief(metres)} m from {_other(origin)}"
        case q.Outranks(order, other, origin):
            return f"{order.value}{_origin(origin)} than {_other(other)}"
        case q.Not(place):
            return f"not {brief(place)}"
        case q.All(places):
            return " & ".join(map(brief, places)) or "anywhere"
    return _brief_question(item)


def _brief_question(question):
    match question:
        case q.Whether(subjects, place, _, either, count):
            amount = f"{brief(count)} of " if count else "either " if either else ""
            return f"whether {amount}{brief(subjects)}: {brief(place)}"
        case q.Where(subject, replies):
            return f"where {brief(subject)}: {brief(replies) if len(replies) < 6 else len(replies)}"
        case q.Which(place, replies):
            return f"which {brief(place)}: {brief(replies)}"
        case q.Ranking(order, origin, replies):
            return f"rank {order.value}{_origin(origin)}: {brief(replies)}"
        case q.What(place, order, origin):
            return f"what {order.value + _origin(origin) + ' ' if order else ''}{brief(place)}"
        case q.HowMany(subject, replies):
            return f"count {brief(subject)}" + (f": {brief(replies)}" if len(replies) < 10 else "")
        case q.HowFar(subject, origin, replies):
            return f"far {brief(subject)}{_origin(origin)}" + (f": {brief(replies)}" if replies else "")
        case q.About(subject, aspect):
            return f"{aspect.value} {brief(subject)}"
    raise TypeError(question)


def _other(mention):
    return "me" if mention is None else brief(mention)


def _origin(mention):
    return "" if mention is None else f" to {brief(mention)}"


def read_table(path):
    """Rows of question, options and meaning."""
    lines = [line for line in path.read_text().splitlines() if line and not line.startswith("#")]
    rows = [[cell.strip() for cell in line.split("::")] for line in lines]
    return [(text, tuple(filter(None, options.split("; "))), meaning) for text, options, meaning in rows]
