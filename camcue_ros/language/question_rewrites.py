"""The tables that take a question to its plain words. Each row is a replacement, then what it replaces."""

import re

Rules = tuple[tuple[re.Pattern[str], str], ...]


def rules(*rows: tuple[str, ...]) -> Rules:
    """Applied in order. Patterns match whole words."""
    return tuple((re.compile(rf"(?<!\w)(?:{'|'.join(row[1:])})(?!\w)"), row[0]) for row in rows)


_VIEWER = r"camera|viewer|observer|photographer|lens"
_SOMEONE = rf"{_VIEWER}|robot|person|man|woman|user"
_SEE = r"(?:see|sees|seeing|spot|make out|glimpse|observe|notice|view(?= (?:the|an?|any)\b))"
_MODAL = r"(?:can|could|do|does|did|would|will|should|might|am|is|are)"
_ABLE = r"(?: (?:be )?able to| get to| manage to)?"
_THIS = r"(?:the|this|that|my)(?: current| own| imagined| given| target| described| new)?(?: camera)?"
_STANDPOINT = r"view ?point|point of view|vantage(?: point)?|perspective|position|spot|angle|location|pov"
_PICTURE = r"image|picture|photo|photograph|frame|shot|view|scene"
_FIELD = r"(?:field|line) of (?:view|vision|sight)|fov|eye ?line"
_PART = r"side|half|part|edge|corner|centre|center|middle|top|bottom|on the (?:left or )?(?:left|right)"
_HUNG = r"(?! (?:on the wall|above|over|hang|frame|me |of))"  # so it is a picture in the room
_GREETING = r"(?:hey|hi|ok|okay|so|um|uh|well|and|robot|quick|question|q)"
_HIDDEN = r"(?:hidden|blocked|obscured|occluded|concealed)"

SPELLING = rules(
    ("", r"(?:options|choices) ?:.*", r"\(a\).+\(b\).*"),
    (r"\1 is", r"(what|where|which|there|that|who|it(?=')|s?he(?='))'?s"),
    ("can not", r"can'?t|cannot"),
    ("will not", r"won'?t"),
    (r"\1 not", r"(is|are|do|does|would|could)n'?t"),
    ("i am", r"i'?m"),
    (r"\1 are", r"(you|we|they)'re"),
    (r"\1 would", r"(i|you|she|he|we)'(?:d|ll)"),
    ("oclock", r"o'? ?clock"),
    ("or", r"vs\.?|versus"),
    ("you", "u"),
    ("your", "ur"),
    ("are", "r"),
    ("the", "teh|hte|da"),
    ("can", "cn|cna"),
    ("which", r"(?:wich|witch)(?= (?:is|one|of|side|way))"),
    ("what", "wat|wot"),
    ("where", r"^were(?= is)"),
    ("closest", r"(?<=is )closet"),
    ("farther", r"(?<=is )father"),
    ("than", r"(?:(?<=closer )|(?<=nearer )|(?<=ther ))then"),
    ("how many", r"(?:hw|hwo|ho) ?many|howmany"),
    ("in front", "infront"),
    ("right", "rite"),
)

PUNCTUATION: Rules = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=[a-z])-(?=[a-z])", " "),
        (r"(?<=[a-z]) ?/ ?(?=[a-z])", " or "),
        (r"[?!;:(),]|\.(?!\d)| -+ (?!\d)|[\u2013\u2014](?! ?\d)", " , "),
        (r"\u2013", "-"),
        (r"[^\w\s,.'+<>-]|_|(?<!\w)'|'(?!\w)", " "),
    )
)

_COMPARISONS = rules(
    (r"colour\1", r"color(\w*)"),
    (r"farthe\1", r"furthe(r|st)"),
    (r"neare\1", r"close(r|st)"),
    (r"neare\1", r"(?:the |an? )?(?:shorte|smalle|quicke)(r|st) (?:walk|distance|trip|way)"),
    (r"farthe\1", r"(?:the |an? )?(?:longe|greate|large)(r|st) (?:walk|distance|trip|way)"),
    ("farther", "more distant"),
    ("farthest", "most distant"),
    (r"\1", r"((?:farthe|neare)(?:r|st)) (?:away|off|by)"),
    (r"\1 nearer to the", r"(you|i|she|he|we) nearer the"),
)

_PADDING = rules(
    (
        "",
        r"(?:(?:can|could|would) you )?(?:please )?(?:tell me|let me know|say|work out)(?: if| whether)?",
        r"(?:(?:can|could|would) you )?(?:please )?check (?:if|whether)",
        r"(?:do you (?:know|think|reckon)|i wonder|i was wondering|any idea)(?: if| whether)?",
        r"i (?:want|need|would like) to know(?: if| whether)?",
        r"is it (?:true|correct|the case) that|true or false|yes or no|or not",
    ),
    ("", rf"^{_GREETING}(?:[ ,]+{_GREETING})*"),
    (
        "",
        r"please|pls|plz|thanks|roughly|approximately|currently|actually|really|still|clearly|physically|too",
        r"(?<!my )(?<!the )(?<!your )(?<! or )right (?:now|away)|now|at the moment|straight away",
        r"in total|in all|altogether|at all|anywhere|somewhere|located|positioned|situated|placed",
        r"most likely|mainly|mostly|slightly|a (?:bit|little)(?= (?:to|left|right|more|\w+er)\b)",
    ),
    (",", "then"),
)

_VIEWERS = rules(
    ("my", rf"(?:the|this) (?:{_SOMEONE})'s", "your|his|our|their"),
    (
        "my",
        rf"her(?= (?:left|right|{_FIELD}|sight|vision|eye|head|back|front|own|current|immediate|reach|seat"
        rf"|{_STANDPOINT}|{_PICTURE}|\w+ oclock))",
    ),
    (
        "me",
        rf"(?:the|this|a) (?:{_SOMEONE})(?= (?:can |could |is |be able to )?(?:{_SEE}|look|facing|turn))",
        rf"(?<!see )(?<!is )(?:the|this) (?:{_VIEWER})",
        r"i|you|she|he|we|her|him|us|myself|yourself|(?<=can )one(?= see)",
    ),
    (
        "here",
        r"where me(?: am| is| are)?(?: (?:stand|sit|seat|sat|stood|ly)\w*)?(?= ,|$| (?:is|are|can|to|wh))",
        rf"{_THIS} (?:{_STANDPOINT})(?! of| light)",
        r"(?:my|this) (?:seat|place)",
    ),
    (
        "",
        r"(?:as )?(?:seen|viewed|looking) from here(?= ,| is| are| wh)",
        r"(?:as (?:seen|viewed) )?from (?:here|there|(?:this|that|my) view)",
        r"as me (?:sees?|look|stand|sit|walk|enter)\b[^,]*?(?= ,|$| is | are )",
    ),
    (r"\1 me", r"(to|than|of|behind|near) here"),
    ("", r"(?:in )?here", r"without (?:me )?(?:turning|moving)(?: my head| around| round| or \w+ing)?"),
)

_SIGHT = rules(
    (
        "",
        r"(?:at least|even(?: if)?(?: only| just)?|(?:fully|whol\w+|completely) or) (?:part\w*ly|in part)",
        r"(?:any|some|at least(?: an?)?|even(?: an?)?) (?:part |bit |corner |edge |sliver )?of(?= the\b)",
    ),
    ("be seen", "be made out"),
    ("visible", r"something (?:that )?me (?:can|could|would) see"),
    (
        "in view",
        rf"(?:in|within|inside) (?:{_THIS} )?(?:{_FIELD})",
        r"(?:in|within) (?:my |plain |full )?(?:current )?(?:view|sight|vision|shot)(?: ahead)?|on screen",
    ),
    ("in frame", rf"(?!in view)(?:in|within|inside) (?:{_THIS} )?(?:{_PICTURE})(?: ahead)?{_HUNG}"),
    (
        "in frame",
        r"(?<!left )(?<!right )(?<!upper )(?<!lower )(?<!which )(?<!what )"
        r"part of (?:this|my|the) (?:view|image|shot|scene)$",
    ),
    ("of frame", rf"of (?!the (?:picture|photo|frame)){_THIS} (?:{_FIELD}|{_PICTURE})"),
    # "Left of the picture" is a picture on the wall, but "on the left of the picture" is the view.
    (r"\1 of frame", rf"({_PART}) of the (?:picture|photo|frame){_HUNG}"),
    (
        r"is \2 behind \1",
        r"^(?:is|does) (.+?) (?:block|hid|obscur|obstruct|occlud)(?:e|ing)? (?:my view of )?((?:the|an?) .+)",
    ),
    ("behind", rf"{_HIDDEN} (?:from (?:view|me) )?(?:by|behind)"),
    (r"\1 visible", rf"(partly|partially) (?:{_HIDDEN}|cut off)"),
    (
        "not visible",
        rf"(?:completely |fully |totally )?(?:{_HIDDEN}|missing|absent)"
        rf"(?: from (?:me|(?:{_THIS} )?(?:sight|{_PICTURE})))?",
        r"invisible|unseen|off (?:screen|camera)",
        rf"out(?:side)?(?: of)? (?:{_THIS} )?(?:{_FIELD}|sight|{_PICTURE})",
    ),
    ("see", r"(?:have|has|get|got) (?:an? )?(?:clear |direct |good )?(?:view|(?:line of )?sight) (?:of|to)"),
    (
        "can me see",
        r"is it possible (?:for me )?to see",
        rf"(?:does|do|would|will) (?:me|{_THIS} (?:{_PICTURE})) (?:show|include|contain|capture|take in)",
    ),
    ("can me not see", rf"(?<=\w ){_MODAL} not me{_ABLE} {_SEE}"),
    (r"can me\1 see", rf"{_MODAL}(?: not)? me( not)?{_ABLE} {_SEE}"),
    ("seen", rf"(?<!can )(?:that |which )?me(?: {_MODAL})?{_ABLE} {_SEE}(?! (?:the|an?|any)\b)"),
    (r"\1is\2 visible", r"^(?!can|could|would|will)(.* )(?:can|could|would|will)( not)? be (?:seen|spotted)"),
    ("visible", r"be (?:seen|spotted|observed)|viewable|observable|shown|pictured|show(?:s|ing)? up"),
    ("visible", r"(?:visible|seen|present|appears?|captured|included) in (?:frame|view)"),
    ("visible", r"visible (?:to|for|by|from) me"),
)

_DIRECTIONS = rules(
    (r"\1", r"^((?:where )?(?:does|do|would|will) .+) stand(?= (?:to|on|in|left|right|behind|near)|$)"),
    ("relative to", r"(?:in relation|with respect|compared|in comparison|with regard) (?:to|with)"),
    (r"\1 side", r"(left|right) ?hand(?: side)?"),
    (r"\1most", r"(left|right|top|bottom) most"),
    ("behind me", r"at my back|in back of me|(?:to|at) (?:my|the) rear(?! of)"),
    ("behind", r"in back of|at the back of|to the rear of"),
    ("in front of", r"(?:ahead of|before)(?= me\b| the\b)"),
    ("below", r"(?:underneath|beneath|under)(?! (?:\d|an? (?:met|foot)|half|one|two|three|four|five))"),
    ("on", r"on top of|atop|(?:standing|sitting|lying|resting) on"),
    ("near", r"next to|close to|close by|beside|adjacent to|alongside|near to|near by|nearby"),
    (
        "directly",
        r"(?:(?<! or )(?<!the )(?<!my )right|just|immediately|exactly|dead|straight)"
        r"(?= (?:ahead|in front|behind|above|below|near)\b)",
    ),
)

WORDING = _COMPARISONS + _PADDING + _VIEWERS + _SIGHT + _DIRECTIONS
