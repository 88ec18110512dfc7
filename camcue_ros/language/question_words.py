"""The many ways to word a question, rewritten in one small vocabulary.

The viewer is always "me" or "my". Being seen is "visible" where it is asked about, "seen" where it picks an
object out ("the lamp I can see"), and "in view" or "in frame" where it may be either.
"""

import re

_KEYWORDS = """
    which where what many colour color visible closer closest nearer nearest farther farthest further furthest
    behind front left right ahead above below between distance direction camera view hidden there relative
    clock metres meters
"""
# Real words that are one slip away from a keyword.
_NOT_SLIPS = """
    wheat man may manly closet closed close closes clover father font frond let blow bellow vie views viewer three
    were cock clocks metre meter colours colors cameras fronts rights distances directions meteor
"""

_VIEWER = r"camera|viewer|observer|photographer|lens"
_SOMEONE = rf"{_VIEWER}|robot|person|man|woman|user"
_SEE = r"(?:see|sees|seeing|spot|make out|glimpse|observe|notice|view(?= (?:the|an?|any)\b))"
_MODAL = r"(?:can|could|do|does|did|would|will|should|might|am|is|are)"
_ABLE = r"(?: (?:be )?able to| get to| manage to)?"
_OF_MINE = r"(?:the|this|that|my)(?: current| own| imagined| given| target| described| new)?"
_STANDPOINT = (
    r"view ?point|point of view|vantage(?: point)?|perspective|position|spot|angle|location|place|seat|pov"
)
_PICTURE = r"image|picture|photo|photograph|frame|shot|view|scene"

_SPELLING = (
    (r"\b(?:options|choices) ?:.*|\(a\).+\(b\).*", ""),
    (r"\b(what|where|which|there|that|it|who)'?s\b(?<!\bits)", r"\1 is"),
    (r"\b(?:can'?t|cannot)\b", "can not"),
    (r"\bwon'?t\b", "will not"),
    (r"\b(is|are|do|does|would|could)n'?t\b", r"\1 not"),
    (r"\bi'?m\b", "i am"),
    (r"\b(you|we|they)'re\b", r"\1 are"),
    (r"\b(she|he)'s\b", r"\1 is"),
    (r"\b(i|you|she|he|we)'(?:d|ll)\b", r"\1 would"),
    (r"\bo'? ?clock\b", "oclock"),
    (r"(?<=[a-z])-(?=[a-z])", " "),
    (r"(?<=[a-z])/(?=[a-z])|\b(?:vs\.?|versus)(?= )", " or "),
    (r"[?!;:()]|\.(?!\d)| -+ |[\u2013\u2014](?!\d)", " , "),
    (r"\u2013", "-"),
    (r"[^\w\s,.'+<>-]|_|(?<!\w)'|'(?!\w)", " "),
    (r",", " , "),
    (r"\bu\b", "you"),
    (r"\bur\b", "your"),
    (r"\br\b", "are"),
    (r"\bteh\b", "the"),
    (r"\b(?:wich|witch)\b(?= (?:is|one|of|side|way))", "which"),
    (r"\b(?:wat|wot)\b", "what"),
    (r"^were(?= is\b)", "where"),
    (r"(?<=\bis )closet\b", "closest"),
    (r"(?<=\bis )father\b", "farther"),
    (r"\b(?:hw|hwo|ho) ?many\b|\bhowmany\b", "how many"),
    (r"\binfront\b", "in front"),
    (r"\brite\b", "right"),
)

_WORDING = (
    (r"\bcolor", "colour"),
    (r"\bfurthe(r|st)\b", r"farthe\1"),
    (r"\bclose(r|st)\b", r"neare\1"),
    (r"\bmore distant\b", "farther"),
    (r"\bmost distant\b", "farthest"),
    (r"\b((?:farthe|neare)(?:r|st)) (?:away|off|by)\b", r"\1"),
    # Courtesy and hedging
    (
        r"\b(?:(?:can|could|would) you )?(?:please )?(?:tell me|let me know|say|check|work out)\b(?: if| whether)?",
        "",
    ),
    (
        r"\b(?:do you (?:know|think|reckon)|i wonder|i was wondering|i (?:want|need|would like) to know|any idea)"
        r"\b(?: if| whether)?",
        "",
    ),
    (r"\bis it (?:true|correct|the case) that\b|\btrue or false\b|\byes or no\b|\bor not\b", ""),
    (r"^(?:(?:hey|hi|ok|okay|so|um|uh|well|and|now|robot|quick question|question|q)\b[ ,]*)+", ""),
    (
        r"\b(?:please|pls|plz|thanks|roughly|approximately|currently|actually|really|still|clearly|physically"
        r"|right now|at the moment|straight away|right away|in total|in all|altogether|at all|anywhere|somewhere"
        r"|located|positioned|situated|placed|most likely|mainly|mostly|slightly|a (?:bit|little)|then)\b",
        "",
    ),
    # The viewer
    (rf"\b(?:the|this) (?:{_SOMEONE})'s\b|\b(?:your|his|our|their)\b", "my"),
    (
        rf"\bher(?= (?:left|right(?! now)|field|line|sight|vision|eye|head|back|front|own|current|immediate"
        rf"|reach|{_STANDPOINT}|{_PICTURE}|\w+ oclock))",
        "my",
    ),
    (
        rf"\b(?:the|this|a) (?:{_SOMEONE})(?= (?:can |could |is |be able to )?(?:{_SEE}|look|facing|turn))",
        "me",
    ),
    (rf"(?<!see )(?<!is )\b(?:the|this) (?:{_VIEWER})\b", "me"),
    (r"\b(?:i|you|she|he|we|her|him|us|myself|yourself)\b|(?<=can )one(?= see)", "me"),
    (
        r"\bwhere me(?: am| is| are)?(?: (?:stand|sit|seat|sat|stood|ly)\w*)?(?= ,|$| (?:is|are|can|to|which|wh))",
        "here",
    ),
    (rf"\b{_OF_MINE} (?:camera )?(?:{_STANDPOINT})\b(?! (?:of|light|mat|cushion))(?<!the seat)", "here"),
    (r"\b(?:as )?(?:seen|viewed|looking) from here\b(?<!^seen from here)(?= ,| is| are| wh)", ""),
    (
        r"\b(?:as (?:seen|viewed) )?from (?:here|there|(?:this|that|my) view)\b|\bas me sees? (?:it|them)\b",
        "",
    ),
    (r"\b(to|than|of|behind|near) here\b", r"\1 me"),
    (r"\b(?:in )?here\b", ""),
    (r"\bwithout (?:me )?(?:turning|moving)(?: my head| around| round| or \w+ing)?\b", ""),
    (
        r"\b(?:at least|even(?: if)?(?: only| just)?|(?:fully|wholly|whole|completely) or) "
        r"(?:partly|partially|in part)\b|\b(?:any|some|even) (?:part |bit )?of(?= the\b)",
        "",
    ),
    # Sight
    (
        rf"\b(?:in|within|inside) (?:{_OF_MINE} )?(?:(?:field|line) of (?:view|vision|sight)|fov|eye ?line)\b",
        "in view",
    ),
    (
        r"\b(?:in|within) (?:my |plain |full )?(?:current )?(?:view|sight|vision|shot)\b(?: ahead)?|\bon screen\b",
        "in view",
    ),
    (
        rf"\b(?:in|within|inside) (?:{_OF_MINE} )?(?:camera )?(?:{_PICTURE})\b"
        r"(?: ahead)?(?! (?:on the wall|above|over|hang|frame|me ))",
        "in frame",
    ),
    (rf"\bof {_OF_MINE} (?:field of view|{_PICTURE})\b(?! (?:on|above|over|hang|frame|me |of))", "of frame"),
    (
        r"^(?:is|does) (.+?) (?:block|hid|obscur|obstruct|occlud)(?:e|ing)? (?:my view of |me from seeing )?(.+)",
        r"is \2 behind \1",
    ),
    (r"\b(?:hidden|blocked|obscured|occluded|concealed) (?:from (?:view|me) )?(?:by|behind)\b", "behind"),
    (r"\b(partly|partially) (?:hidden|blocked|obscured|occluded|cut off)\b", r"\1 visible"),
    (
        r"\b(?:(?:completely|fully|totally) )?(?:(?:hidden|blocked|obscured|occluded|concealed|missing|absent)"
        r"(?: from (?:me|(?:my |the |this )?(?:view|sight|image|picture|frame)))?|invisible|unseen|off (?:screen|camera)"
        r"|out(?:side)?(?: of)? (?:my |the |this )?(?:field of view|line of sight|view|sight|frame|shot))\b",
        "not visible",
    ),
    (
        r"\b(?:have|has|get|got) (?:an? )?(?:clear |direct |good )?(?:view|line of sight|sight|glimpse) (?:of|to)\b",
        "see",
    ),
    (r"\bis it possible (?:for me )?to see\b", "can me see"),
    (rf"^(?:does|do|would|will) {_OF_MINE} (?:{_PICTURE}) (?:show|include|contain)\b(?= \w)", "can me see"),
    (rf"\b{_MODAL}(?: not)? me( not)?{_ABLE} {_SEE}\b", r"can me\1 see"),
    (rf"(?<!can )\b(?:that |which )?me(?: {_MODAL})?{_ABLE} {_SEE}\b(?! (?:the|an?|any)\b)", "seen"),
    (r"\b(?:can|could|would|will)( not)? be (?:seen|spotted|observed)\b", r"is\1 visible"),
    (
        r"\bbe (?:seen|spotted|observed)\b|\b(?:viewable|observable|shown|pictured|show(?:s|ing)? up)\b",
        "visible",
    ),
    (r"\b(?:visible|seen|present|appears?|captured|included) in (?:frame|view)\b", "visible"),
    (r"\bvisible (?:to|for|by|from) me\b", "visible"),
    # Directions
    (r"\b(?:in relation|with respect|compared|in comparison|with regard) (?:to|with)\b", "relative to"),
    (r"\b(left|right) ?hand(?: side)?\b", r"\1 side"),
    (r"\b(left|right|top|bottom) most\b", r"\1most"),
    (r"\bat my back\b|\bin back of me\b|\b(?:to|at) (?:my|the) rear\b", "behind me"),
    (r"\b(?:in back of|at the back of|to the rear of)\b", "behind"),
    (r"\b(?:ahead of|before)(?= me\b| the\b)", "in front of"),
    (r"\b(?:underneath|beneath|under)\b(?! (?:\d|an? (?:met|foot)|half|one|two|three|four|five))", "below"),
    (r"\bon top of\b|\batop\b|\b(?:standing|sitting|lying|resting) on\b", "on"),
    (r"\b(?:next to|close to|close by|beside|adjacent to|alongside|near to|near by|nearby)\b", "near"),
    (
        r"\b(?:right|just|immediately|exactly|dead|straight)(?= (?:ahead|in front|behind|above|below|near)\b)"
        r"(?<!or right)(?<!the right)(?<!my right)",
        "directly",
    ),
)

_TURN = re.compile(
    r"\b(?:(?:if|when|once|after|suppose|and) )(?:me )?(?:were to |was to )?(?:turn|spin|look|rotat|glanc)\w*"
    r"(?: my head)?(?: (?:by )?(\d+) degrees)?(?: (?:to )?(?:the |my )?(left|right|around|round|behind me|back))?"
    r"(?: (?:by )?(\d+) degrees)?(?= ,|$| (?:is|are|can|wh\w+|how|would|will|do)\b)"
)  # fmt: skip


def plain_words(text: str) -> str:
    """`text` in the small vocabulary, with its clauses parted by " , "."""
    words = _rewrite(text.lower().replace("\u2019", "'"), _SPELLING)
    return _rewrite(" ".join(map(_respell, words.split())), _WORDING)


def tidy(words: str) -> str:
    """Without the spaces and commas that cutting words out leaves behind."""
    return re.sub(r"(?:, )+", ", ", " ".join(words.split())).strip(" ,")


def split_turn(words: str) -> tuple[float, str]:
    """The degrees to the left that "if I turn around" adds to the viewpoint, and the other words."""
    match = _TURN.search(words)
    if match is None or not (match[2] or match[1] == "180"):
        return 0.0, words
    degrees = float(match[1] or match[3] or (90 if match[2] in ("left", "right") else 180))
    return -degrees if match[2] == "right" else degrees, tidy(words.replace(match[0], " , "))


def _rewrite(words: str, rules: tuple[tuple[str, str], ...]) -> str:
    for pattern, replacement in rules:
        words = tidy(re.sub(pattern, replacement, words))
    return words


def _respell(word: str) -> str:
    """Mend a slip in one of the words that carry the question. Nouns are left to the noun parser."""
    keywords = _KEYWORDS.split()
    if len(word) < 3 or word in keywords or word in _NOT_SLIPS.split():
        return word
    return next((keyword for keyword in keywords if _one_slip_apart(word, keyword)), word)


def _one_slip_apart(word: str, keyword: str) -> bool:
    at = next((i for i, (a, b) in enumerate(zip(word, keyword, strict=False)) if a != b), None)
    if at is None:
        return abs(len(word) - len(keyword)) == 1
    typed, meant = word[at:], keyword[at:]
    swapped = typed[:2] == meant[1::-1] and typed[2:] == meant[2:]
    # A short word with one letter changed is too often another word.
    changed = len(keyword) > 5 and typed[1:] == meant[1:]
    return at > 0 and (swapped or changed or typed == meant[1:] or typed[1:] == meant)
