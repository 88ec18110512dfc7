"""The tables that take a question to its plain words. Each row is a replacement, then what it replaces."""

import re

from camcue_ros.language.question.viewer import PERSON

Rules = tuple[tuple[re.Pattern[str], str], ...]


def rules(*rows: tuple[str, ...]) -> Rules:
    """Applied in order. Patterns match whole words."""
    return tuple((re.compile(rf"(?<!\w)(?:{'|'.join(row[1:])})(?!\w)"), row[0]) for row in rows)


_VIEWER = r"camera|viewer|observer|photographer|lens"
_SOMEONE = rf"{_VIEWER}|{PERSON}"
_SEE = (
    r"(?:see|sees|seeing|spot|make out|(?:catch|get) (?:an? |any )?(?:sight|glimpse|look) (?:of|at)|glimpse"
    r"|observe|notice|discern|perceive|keep an eye on|(?:view|watch)(?= (?:the|an?|any)\b))"
)
_RECORD = r"(?:show|include|contain|capture|catch|feature|depict|reveal|take in|pick up|have(?=.* in it))"
_RECORDED = (
    r"(?:captured|caught|included|featured|depicted|photographed|recorded|discernible|noticeable|in evidence"
    r"|on (?:show|view|display)|appears?|appearing|features?|figures?|show(?:s|ing)?|seen)"
)
_PIECE = r"(?:part|bit|corner|edge|sliver|portion|piece|glimpse|trace|sign)"
_MODAL = r"(?:can|could|do|does|did|would|will|should|might|am|is|are)"
_ABLE = r"(?: (?:be )?able to| get to| manage to)?"
_THIS = (
    r"(?:the|this|that|my)(?: current| own| imagined| given| target| described| new| resulting| final)?"
    r"(?: camera)?"
)
_STANDPOINT = r"view ?point|point of view|vantage(?: point)?|perspective|position|spot|angle|location|pov"
_PICTURE = r"image|picture|photo|photograph|pic|snapshot|frame|shot|view|scene"
_FIELD = (
    r"(?:field|line) of (?:view|vision|sight)|fov|eye ?(?:line|shot)|sight ?line|visual field"
    r"|(?:peripheral|range of) vision"
)
_PART = r"side|half|part|edge|corner|centre|center|middle|top|bottom|on the (?:left or )?(?:left|right)"
_HUNG = r"(?! (?:on the wall|above|over|hang|frame|me |of))"  # so it is a picture in the room
_YONDER = (
    r"(?:across the room|(?:at|in) the (?:far (?:end|corner)|back)(?: of the room)?(?! of)"
    r"|(?:on|against|along|in) the (?:far|opposite) wall)"
)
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
    ("farther", r"more (?:distant|remote|in the background)", r"deeper(?: in(?:to)? the \w+)?"),
    ("farthest", r"most (?:distant|remote|in the background)"),
    ("nearer", r"less (?:distant|far)|more in the foreground"),
    ("nearest", r"least distant|most in the foreground"),
    ("is nearest", r"(?:takes|needs) (?:the )?fewe\w+ (?:steps|paces)(?: to [^,]+)?"),
    ("nearest", r"(?:easi|quick)e(?:r|st) to (?:reach|get to|walk to)"),
    ("is nearer", r"(?<=^which )(?:is|lies|stands) in front(?: of the other)?(?= ,|$)"),
    ("is farther", r"(?<=^which )(?:is|lies|stands) (?:behind|beyond) the other"),
    ("nearest to farthest", "near to far"),
    ("colour", r"(?<=^what )(?:shade|hue)(?= is| are)"),
    ("is nearest", r"comes (?:up )?(?:first|sooner)(?!.* (?:left|right))"),
    (r"\1", r"((?:farthe|neare)(?:r|st)) (?:away|off|by)"),
    (r"\1 nearer to the", r"(you|i|she|he|we) nearer the"),
)

_PADDING = rules(
    (
        "",
        r"(?:(?:can|could|would) you )?(?:please )?(?:tell me|let me know|say|work out)(?: if| whether)?",
        r"(?:(?:can|could|would) you )?(?:please )?check (?:if|whether)",
        r"^(?:state|determine|decide|indicate|judge|confirm|report) (?:if|whether)",
        r"(?:do you (?:know|think|reckon)|i wonder|i was wondering|any idea)(?: if| whether)?",
        r"i (?:want|need|would like) to know(?: if| whether)?",
        r"is it (?:true|correct|the case) that|true or false|yes or no|y or n|or not",
    ),
    ("", rf"^{_GREETING}(?:[ ,]+{_GREETING})*"),
    (
        "",
        r"please|pls|plz|thanks|roughly|approximately|currently|actually|really|still|clearly|physically|too",
        r"(?<!my )(?<!the )(?<!your )(?<! or )right (?:now|away)|now|rn|at the moment|straight away",
        r"in total|in all|altogether|at all|anywhere|somewhere|located|positioned|situated|placed",
        r"most likely|mainly|mostly|slightly|a (?:bit|little)(?= (?:to|left|right|more|\w+er)\b)",
    ),
    ("the", r"the (?:only|sole|lone)(?! one)", r"the room's"),
    (",", "then"),
)

_VIEWERS = rules(
    ("my", rf"(?:the|this) (?:{_SOMEONE})'s", "your|his|our|their"),
    ("my", rf"its(?= (?:{_FIELD}|view|sight|{_STANDPOINT})(?! of the| relative))"),
    ("me", rf"(?:it|they)(?=(?: {_MODAL})?{_ABLE} {_SEE})"),
    # Before any object is named, a pronoun can only be whoever is looking.
    (r"\1me", r"^((?:which|what|how many)\b(?:(?!\bthe\b|\bof them).)* (?:to|from|of|behind) )(?:them|it)"),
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
        r"(?<!far )(?<!same )as me (?!turn|can )\w[^,]*?(?= ,|$| is | are )",
        r"(?:while|whilst) me\b(?: am| is| are)?[^,]*?(?= ,|$| is | are | can )",
        r"(?:relative|compared) to the (?:way|direction) me (?:am |is |are )?(?:fac|look)\w+",
    ),
    (r"\1 me", r"(to|than|of|behind|near) here"),
    ("", r"(?:in )?here", r"without (?:me )?(?:turning|moving)(?: my head| around| round| or \w+ing)?"),
)

_SIGHT = rules(
    (
        "",
        r"(?:at least|even(?: if)?(?: only| just)?|(?:fully|whol\w+|completely) or) (?:part\w*ly|in part)",
        rf"(?:any|some|at least(?: an?| some)?|even(?: an?)?) (?:{_PIECE} )?of(?= the\b|$| ,)",
        r"(?:in )?(?:whole|full) or (?:in )?part",
        r"(?<=^is )(?:an? )?(?:part|bit|portion) of(?= the\b)",
    ),
    ("any", r"either(?= (?!the\b|an?\b|of\b)\w+)(?!.* or )"),
    (
        "in",
        r"(?:(?:makes? it|comes?|gets?|falls?|fits?|creeps?|pokes?|ends? up) )?into"
        rf"(?= (?:{_THIS} )?(?:{_FIELD}|sight|{_PICTURE})\b)",
    ),
    (
        "in frame",
        r"on camera",
        rf"makes? the (?:frame|shot)|in the (?:back|fore)ground of {_THIS} (?:{_PICTURE})$",
    ),
    (r"can me see \1", r"^(?:is there )?any (?:sign|trace|glimpse) of (.+)"),
    ("be seen", "be made out"),
    ("visible", r"something (?:that )?me (?:can|could|would) see"),
    (
        "in view",
        rf"(?:in|within|inside) (?:{_THIS} )?(?:{_FIELD})",
        r"(?:in|within) (?:my |plain |full )?(?:current )?(?:view|sights?|vision|shot)(?: ahead)?|on screen",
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
        r"(?:does|do|would|will) (?:me|it) (?:show|include|capture|catch|take in|pick up)",
        rf"(?:does|do|would|will) {_THIS} (?:{_PICTURE}) {_RECORD}",
    ),
    ("can me not see", rf"(?<=\w ){_MODAL} not me{_ABLE} {_SEE}"),
    (r"can me\1 see", rf"{_MODAL}(?: not)? me( not)?{_ABLE} {_SEE}"),
    ("seen", rf"(?<!can )(?:that |which )?me(?: {_MODAL})?{_ABLE} {_SEE}(?! (?:the|an?|any)\b)"),
    (r"\1is\2 visible", r"^(?!can|could|would|will)(.* )(?:can|could|would|will)( not)? be (?:seen|spotted)"),
    ("visible", r"be (?:seen|spotted|observed)|viewable|observable|shown|pictured|show(?:s|ing)? up"),
    ("visible", rf"(?:visible|present|{_RECORDED}) in (?:frame|view)"),
    (r"\1 visible", rf"(?<!what )(is|are) {_RECORDED}$"),
    (r"\1 visible", rf"^({_MODAL} (?!me\b)(?!.* or )[^,]+?)(?<! me)(?: be)? {_RECORDED}(?= ,|$)"),
    ("visible", r"visible (?:to|for|by|from) me", r"(?:visible|in view|in frame) or not visible"),
)

_DIRECTIONS = rules(
    (r"\1", r"^((?:where )?(?:does|do|would|will) .+) stand(?= (?:to|on|in|left|right|behind|near)|$)"),
    ("relative to", r"(?:in relation|with respect|compared|in comparison|with regard) (?:to|with)"),
    (r"\1 side", r"(left|right) ?hand(?: side)?"),
    (r"\1 or \2", r"(?<='s )(left|right) or its (left|right)"),
    (r"the \2 of \1", r"(the (?:\w+ ){0,2}\w+)'s ((?:left|right)(?: or (?:left|right))?)(?= ,|$)"),
    (r"the \2 of \1", r"(the (?:\w+ ){0,2}\w+)'s (position|location|direction)"),
    ("near me", r"(?:at|by) my (?:elbow|side|feet|knee|shoulder)"),
    ("ahead", r"(?:opposite(?: to)?|across from|facing) me"),
    # Only where it picks an object out: not where it is asked about, nor as an option.
    (r"\1ahead in the background", rf"^((?!is |are ).+? ){_YONDER}", rf"(?<= ){_YONDER}(?!$)"),
    (r"\1most", r"(left|right|top|bottom) most"),
    ("behind me", r"at my back|in back of me|(?:to|at) (?:my|the) rear(?! of)"),
    ("behind", r"in back of|at the back of|to the rear of"),
    ("in front of", r"(?:ahead of|before)(?= me\b| the\b)"),
    ("below", r"(?:underneath|beneath|under)(?! (?:\d|an? (?:met|foot)|half|one|two|three|four|five))"),
    (
        "on",
        r"on top of|atop|(?:standing|sitting|lying|resting) on",
        r"(?:draped|hung|slung|thrown|spread|folded) (?:on|over|across)",
    ),
    (
        "",
        r"(?:hung|mounted|fixed|attached|propped|perched|tucked|parked|stacked|piled)(?= (?:on|to|by|below))",
    ),
    ("near", r"next to|close to|close by|beside|adjacent to|alongside|near to|near by|nearby"),
    (
        "directly",
        r"(?:(?<! or )(?<!the )(?<!my )right|just|immediately|exactly|dead|straight)"
        r"(?= (?:ahead|in front|behind|above|below|near)\b)",
    ),
)

WORDING = _COMPARISONS + _PADDING + _VIEWERS + _SIGHT + _DIRECTIONS
