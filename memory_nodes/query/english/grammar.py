"""The small words of a clause."""

import re

from memory_nodes.query.meaning import COLOUR_WORDS, GENERIC, SIZE_WORDS

_PREPOSITIONS = {
    "left of": "(?:to|on|at) the left (?:side )?of|left of",
    "right of": "(?:to|on|at) the right (?:side )?of|right of",
    "in front of": "in ?front of",
    "nearest": "(?:the )?(?:closest|nearest) (?:to|from)",
    "between": "(?:in )?between(?: of)?",
    "near": "next too?|close to|close by|near to|near by|nearby|adjacent to|beside|alongside|around|near|against",
    "on": "on (?:the )?top(?: of)?|atop|upon|on",
    "under": "underneath|beneath|below|under",
    "above": "above|over",
    "behind": "behind",
    "from": "out of|off of|away from|from|off",
    "to": "into|onto|on to|in to|over to|back to|to",
    "in": "inside of|inside|within|in",
    "at": "at",
    "by": "by",
}
_STATES = {
    "on": "(?:switched|turned|powered|left) on|lit(?: up)?|(?<=is )on(?= [,.?]|$)|(?<=are )on(?= [,.?]|$)",
    "off": "(?:switched|turned|powered) off|(?<=is )off(?= [,.?]|$)|(?<=are )off(?= [,.?]|$)",
    "open": "(?:left )?open",
    "closed": "closed|shut",
}
_CHANGES = {
    "disappeared": "(?:go|goes|went|gone) (?:missing|away)|(?:take|took|taken|carried) away|disappear(?:ed|s)?"
    "|vanish(?:ed)?|removed?|gone|stolen?",
    "missing": "missing|no longer there",
    "appeared": "(?:turn|turned|show|showed|shown) up|(?:came|come|brought) back|(?:re)?appear(?:ed|s)?|arrived?"
    "|added|returned|(?<=is )new|(?<=thing )new|(?:came|come)(?! on(?: [,.?]|$))",
    "on": "(?:come|came|switch|turn) on",
    "off": "(?:go|went|switch|turn) off",
    "open": "opened",
    "closed": "close",
    "any": "changed?|changes|happen(?:ed|s)?|different|going on",
    "put": "put|placed|set down|dropped|brought|bring|left(?= (?:on|in|at|under|by|near|next)\\b)",
    "left": "left(?= (?:the|its|their|my)\\b)|leave",
    "moved": "moved?|moves|went|go|carried|carry|took|take|taken|picked up|pick up|relocated?|shifted|touched"
    "|travell?ed|transferred|swapped|grabbed|borrowed",
}
DETERMINERS = frozenset("the a an some any all both each this these those your his her their its".split())
FILLERS = frozenset(
    "is are be am do does did has have had get gets got getting can could would will should i you we me us it"
    " they them there here please thanks thank hey hi hello ok okay robot so now currently right exactly directly"
    " immediately just again still anywhere somewhere else ever already last latest most located kept stored"
    " sitting lying standing hanging hung mounted displayed installed drawn resting"
    " written printed find locate help situated positioned found seen see saw spotted spot noticed know"
    " remember recall think tell show that which who been being presently actually ended up end wound hiding stay"
    " stayed sit sat lie lain remain for then also too earlier previously ago time times place spot today , . ; ?"
    " ! say".split()
)
PAST = frozenset(("was", "were", "used", "been", "previously", "earlier"))
JOINERS = frozenset(("with", "of", "about", "containing"))
EVERYWHERE = re.compile(r"house|home|flat|apartment|building|place|scene|moment|total|all|general|picture|photo|image")
PEOPLE = frozenset(("someone", "somebody", "anyone", "anybody", "person", "people"))
NEGATIONS = frozenset(
    "not no never except besides without but or if unless than only how why what when along across opposite".split()
)
UNPLACEABLE = re.compile(
    r"(?:first|second|third|fourth|fifth|other|another|left|right|top|bottom|upper|lower|(?:centre|center|middle|corner"
    r"|edge|end|side|front|back) of)(?: of)? "
    r"|^(?:\w+ )?(?:walls?|ceiling|corner|middle|centre|center|left|right)(?:$| with .*)"
)
"""Parts of things and of rooms, and counting along a row, which the graph cannot tell."""
AMOUNTS = re.compile(r"^(?:(?:pair|stack|pile|set|bunch|couple|piece|pack|one|any|all|most|some) of )+")

MARKS = [
    (f"{sort}:{name}", re.compile(rf"(?<!\S)(?:{pattern})(?!\S)"))
    for sort, table in (("state", _STATES), ("change", _CHANGES), ("place", _PREPOSITIONS))
    for name, pattern in table.items()
]
# Those of several words go first, so that the "left" of "to the left of" is no verb.
MARKS.sort(key=lambda mark: not mark[0].endswith(" of"))
WORDS = frozenset(
    re.findall(r"[a-z]{2,}", re.sub(r"\\\w", " ", " ".join(pattern.pattern for _, pattern in MARKS)))
).union(
    DETERMINERS,
    FILLERS,
    PAST,
    JOINERS,
    PEOPLE,
    NEGATIONS,
    COLOUR_WORDS,
    SIZE_WORDS,
    GENERIC,
    ("my", "our", "and"),
)
