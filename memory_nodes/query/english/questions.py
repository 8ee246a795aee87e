"""From a question in words to a typed query. What cannot be read is kept in `unused`, and never dropped."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any

from pydantic import ValidationError

from memory_nodes.errors import InputError
from memory_nodes.query.english import grammar, times
from memory_nodes.query.english.clauses import Clause
from memory_nodes.query.english.words import Words, tokens
from memory_nodes.query.meaning import COLOUR_WORDS
from memory_nodes.query.typed import MAX_LENGTH, Asks, Place, Query
from memory_nodes.records import SECOND

_WE = "(?:i|you|we|one|someone|somebody|anyone|he|she|they)"
_AUX = "(?:is|are|was|were|did|do|does|has|have|had|can|could|would|will|might|should|may)"
_LEAVE = (
    "(?:leave|left|put|place|placed|set|drop|dropped|stash|stashed|keep|kept|store|stored|see|seen|saw|find|found"
    "|spot|spotted|lose|lost|misplace|misplaced|hide|hid|hidden|park|parked|lay|laid|toss|stick|forget|look for|get)"
)
_ANYONE = "(?:anyone|anybody|someone|somebody|people|a person|any people)"
_COURTESY = re.compile(
    r"^(?:(?:hey|hi|hello|ok|okay|so|well|um|robot|please|sorry|excuse me|quick question|and|,|\.|!"
    r"|(?:can|could|would|will) you|(?:do|would) you (?:happen to )?(?:know|remember|recall)|(?:help|tell|remind) me"
    r"|let me know|(?:do you have |got |have you )?any (?:idea|clue)|i (?:wonder|forgot|forget|am wondering)"
    r"|i (?:need|want|would like) to know|i do not (?:know|remember)"
    r"|check(?= if| whether)|if(?= the| there)|whether) )+"
)
_STATE = "(?:(?:turned |switched |left |still )*(?:open|opened|closed|shut|on|off|lit))"
_COLOUR = "|".join(COLOUR_WORDS)
_MEAL = "(?:breakfast|lunch|dinner|night)"
# Each opening is taken out of the text. What it has in a group stays.
_OPENINGS: list[tuple[Asks, str]] = [
    ("why", rf"^(?:why|how come)(?: {_AUX})?(?: not)?(?: {_WE})?(?: not| no longer)? (?:see|find)\b"),
    ("why", rf"^(?:why|how come)(?: {_AUX})?(?: not)?( .*?) (?:no longer|not)(?: visible| in sight)?\b"),
    ("why", r"^(?:why|how come)(?=.* (?:gone|missing|moved?|disappear|disappeared|vanish|hidden)\b)(?:( .*) hidden)?"),
    ("people", rf"^(?:who|{_AUX}(?: there| you seen?)? {_ANYONE})(?: (?:has|have|is|was|been|came|come|went|walked"
               r"|passed|visited|entered|by|through|around|past|home|in(?= [,?]|$)))+(?!\S)(?! (?:moved|taken|it)\b)"),
    ("people", rf"^(?:(?:is|was|were|are)(?: there)?|(?:did|have|do) you seen?) {_ANYONE}\b"),
    ("who", r"^who(?: (?:was it that|was it who|last))?(?: has(?= the| my)| had)?\b|(?:^| )by whom\b"),
    ("changes", r"^how (?:many times|often)(?=.* (?:move|moved|change|changed)\b)"),
    ("count", r"^(?:how many|count|(?:what is )?the number of|number of)\b"),
    ("when", r"^how long ago\b"),
    ("size", r"^how (?:big|large|small|tall|high|wide|long(?= (?:is|are) ))\b"),
    ("size", r"^what (?:size|(?:is|are) the (?:size|height|width|length|dimensions) of)\b"),
    ("how long", r"^(?:for )?how (?:long|much time)\b|^since when\b"),
    ("colour", r"^(?:what|which) (?:(?:is|are|was) (?:the )?)?colours?(?: of)?\b|^(?:the )?colour of\b"),
    ("colour", r"^what (?:is|are)( .+?)(?:'s)? colours?$"),
    ("last seen", rf"^(?:when|where)(?: and whe\w+)? (?:was the last (?:time|place) {_WE} (?:saw|had)"
                  rf"|(?:did|have) {_WE} (?:last |most recently )(?:see|seen|spot|notice|have))\b"),
    ("last seen", r"^(?:when|where)( .+?) (?:last (?:seen|spotted|observed)|seen last|most recently seen)\b"),
    ("last seen", r"^(?:what (?:is|was) )?(?:the )?last (?:known )?(?:location|position|place|sighting) of\b"),
    ("story", rf"^(?:when|where) did {_WE} first (?:see|notice|spot)\b"),
    ("last seen", rf"^when did {_WE} see\b"),
    ("when", r"^(?:when(?: was the last time)?|(?:at )?what time|(?:on )?(?:what|which) day)\b"),
    ("when", r"^where did( .+?) come from$"),
    ("where", r"^what (?:is|are)( (?:the|my|\w+'s) .+?) (?:on|in|under|near|next to|beside)$|^(.+?)(?:'s)? location$"),
    ("colour", rf"^(?:is|are)( (?:the|my|\w+'s) .+?) (?:{_COLOUR})(?: or (?:{_COLOUR}))?$"),
    ("story", r"^what (?:has |had )?(?:happened to|became of)\b|^where (?:has|have)( (?:the|my|\w+'s) .+?) been\b"),
    ("story", r"^(?:(?:what is|show me|show|give me) )?(?:the )?(?:history|story|timeline|trajectory) of\b|^about\b"),
    ("usually", r"^where( .*?) ?\b(?:usually|normally|typically|generally|mostly|most often|most of the time|belongs?"
                r"|lives?|tends? to(?: be)?|probably|(?:most )?likely(?: to be)?|supposed to (?:be|go))\b"),
    ("usually", rf"^where (?:do|does) {_WE} (?:keep|store)\b"),
    ("usually", r"^(?:what is )?the usual (?:place|spot|location) (?:of|for)"),
    ("where", rf"\bwhere(?:abouts)?(?: exactly| on earth| the (?:heck|hell)| in the world| else)?"
              rf"(?: (?:did|have|has|had|do|(?:could|might|may|would)(?= \w+ have))? ?{_WE}(?: have| last)* {_LEAVE}"
              rf"(?: down)?| {_AUX} {_WE} (?:find|see|get|look for))?\b"),
    ("where", r"^(?:(?:in|on|at) )?(?:what|which) (?:room|floor|place|part of the house)"
              r"(?: (?:has|holds|contains)|(?: should| do| must) i go(?: to)? (?:to (?:see|find|get)|for))?\b"),
    ("where", rf"^(?:{_WE} (?:am |are |was |have been )?(?:looking|searching) for"
              r"|(?:i |we )?(?:can|could) not (?:seem to )?"
              r"(?:find|locate)|(?:i|we) (?:have |seem to have )?(?:lost|misplaced)"
              r"|(?:i |we )?(?:need|want)(?: to find)?"
              r"|find(?: me)?|locate|look(?:ing)? for|search(?: for)?|track down|point (?:me )?(?:to|at|out)"
              r"|(?:take|lead|guide|bring|direct) me to|(?:go|navigate|drive) to|fetch(?: me)?|get me|bring me"
              r"|(?:(?:have|has|did|do) )?(?:you|anyone|anybody) (?:seen?|spotted|noticed|come across)|seen|any sign of"
              r"|(?:what is |give me )?(?:the )?(?:current )?(?:location|position) of|show(?: me)?(?= the| my))\b"),
    ("state", rf"^(?:is|are|was|were|did {_WE} leave)(?! there)( .+?)(?: all)? (?P<state>{_STATE})"
              rf"(?: or(?: all)? {_STATE})?"
              r"(?= (?:in|right|now|still)\b| [,.?]|$)"),
    ("exists", rf"^(?:is|are|was|were) there(?: still)?\b|^(?:do|does|did) {_WE} (?:still )?(?:have|own)\b|^any\b"),
    ("list", r"^(?:what|which|list|show(?: me)?|name)(?: (?:all|else|kinds? of|sorts? of))*\b"),
    ("exists", r"^(?:is|are|was|were|did|has|have)\b"),
]  # fmt: skip
_PATTERNS = [(asks, re.compile(pattern)) for asks, pattern in _OPENINGS]
_RELATIVE = re.compile(r"(?<=\S) (?:right |just )?(before|after|since|when|while) (?=\w)")
_TAIL = re.compile(r"(?: ,)? (?:and|or) (?:when|where(?: to| is it(?: now)?)?|at what time)(?= [.?]|$)| or not\b")
_NOT_A_NAME = re.compile(r"\b(?:how|why|what|who|whose|when|where|which|to)\b")
_ADVICE = re.compile(
    rf"^where (?:can|could|should|would|shall) {_WE} (?!find|see|get|look|have {_LEAVE})\w+"
    r"|\b(?:that|which) (?:can|could) \w+"
)
_NO_THING = re.compile(
    r"room|space|home|house|place|(?:\w+ )?(?:shape|material|pattern|name|brand|date|price)(?: of .*)?"
)
GRAMMAR = frozenset(
    re.findall(r"[a-z]{2,}", re.sub(r"\?P<\w+>|\\\w", " ", " ".join([_COURTESY.pattern, *(p for _, p in _OPENINGS)])))
).union(grammar.WORDS, times.WORDS, ("while", "where", "nearest", "closest", "colour"))


def read_question(question: str, now: int, words: Words) -> Query:
    """`now` is the time that "yesterday" counts from."""
    # One character can stand for eighteen.
    if (length := max(len(question), len(unicodedata.normalize("NFKC", question[:MAX_LENGTH])))) > MAX_LENGTH:
        raise InputError(f"The question has {length} characters. Ask in at most {MAX_LENGTH}.")
    text = " ".join(words.corrected(tokens(question), GRAMMAR)).strip(" ,.;?!")[:MAX_LENGTH]
    text = _TAIL.sub("", _COURTESY.sub("", text) if not words.is_name(text) else text)
    if words.is_name(text):
        return Query(thing=text)
    try:
        return _query(text, datetime.fromtimestamp(now / SECOND), words)
    except ValidationError as error:
        raise InputError(f"The question cannot be read: {error.errors()[0]['msg']}. Ask more briefly.") from None


def _query(text: str, now: datetime, words: Words, inner: bool = False) -> Query:
    ahead = bool(re.search(r"\b(?:will|going to)\b", text))
    text, relative = (text, {}) if inner else _without_relative(text, now, words)
    text, (start, end), unread = without_time(text, now, words, ahead)
    text = _COURTESY.sub("", text.strip(" ,.;?!"))
    asks, rest, state = _opening(text, words)
    fields = Clause(rest, words, asks == "list").fields
    if _NOT_A_NAME.search(fields.get("thing", "")) and not words.is_name(fields["thing"]):
        fields["unused"].append(fields.pop("thing"))
    fields |= {"start": start, "end": end, **relative}
    fields["unused"] += [*unread, *(words for other in relative.values() for words in other.unused)]
    fields["unused"] += _misread(asks, fields, text, words)
    if state:
        fields["state"] = state
    return Query(asks=_settled(asks, fields, text, ahead), **fields)


def without_time(
    text: str, now: datetime, words: Words, ahead: bool = False
) -> tuple[str, tuple[datetime | None, datetime | None], list[str]]:
    """The rest of a text, the time that it speaks of, and any words about time that could not be read."""
    # Neither a dinner plate, nor my lunch, nor a name that was taught is a time.
    text = " ".join(item.replace(" ", "_") for item in words.glued(text.split()))
    text = re.sub(
        rf"(?:(?<=my )|(?<='s )|(?<=the )(?={_MEAL} ))({_MEAL})(?: (\w+))?", partial(_kept_as_name, words), text
    )
    text, window, unread = times.take_time(text, now, ahead)
    return " ".join(text.replace("_", " ").split()), window, unread


def _kept_as_name(words: Words, match: re.Match[str]) -> str:
    is_name = words.is_name(match[2] or "") or not match.string[: match.start()].endswith("the ")
    return match[0].replace(match[1], f"{match[1]}_", 1) if is_name else match[0]


def _without_relative(text: str, now: datetime, words: Words) -> tuple[str, dict[str, Query]]:
    """Takes off "before the mug moved"."""
    for match in islice(_RELATIVE.finditer(text), 4):
        head, tail = text[: match.start()], text[match.end() :]
        if tail.strip(" ,.?") in ("that", "then", "this"):
            tail = "it moved"
        if head.split()[-1] not in ("and", "me", "know", "remember", ",", ".", "?"):
            inner = _query(f"when {tail}", now, words, inner=True)
            if inner.change:
                side = {"since": "after", "when": "during", "while": "during"}.get(match[1], match[1])
                return head, {side: inner}
    if text.endswith((" before", " previously")) and text.startswith("where was"):
        return text.rpartition(" ")[0], {"before": Query(asks="when", change="moved")}
    return text, {}


def _opening(text: str, words: Words) -> tuple[Asks | None, str, str | None]:
    """What is asked, the rest of the text, and the state that is asked about."""
    text = re.sub(r"\b(closest|nearest) ((?:\w+ ){1,3}?)to (?=the|my|me|you)", r"\2\1 to ", text)
    lead, comma, main = text.partition(" , ")
    if comma and re.match(r"(?:in|on|at|under|near|from)\b", lead):
        text = f"{main} {lead}"
    for asks, pattern in _PATTERNS:
        if match := pattern.search(text):
            kept, state = next((group for group in match.groups() if group), ""), match.groupdict().get("state")
            before, rest = text[: match.start()], f"{kept} {text[match.end() :]}"
            if before:
                before = _opening(before.strip(" ,.?!"), words)[1]
                # Chatter before the question is harmless, unless it speaks of things or places.
                if any(words.is_name(word) or word in words.rooms or word in ("if", "not") for word in before.split()):
                    rest = f"{before} , {rest}"
            if asks == "usually":
                rest = re.sub(rf"^\s*{_AUX} {_WE}(?: {_LEAVE})?\b|\b(?:go|goes|be|keep|find|put|leave)\b", "", rest)
            rest = re.sub(r"\b(?:where|go|gone|went|got to|gone to)(?= [,.?]|$)", "", rest) if asks == "where" else rest
            state = state and {"opened": "open", "shut": "closed", "lit": "on"}.get(
                state.split()[-1], state.split()[-1]
            )
            return asks, rest, state
    return None, text, None


def _misread(asks: Asks | None, fields: dict[str, Any], text: str, words: Words) -> list[str]:
    """The words that show a question to be about purposes, qualities or space, although it begins as a known one."""
    if advice := _ADVICE.search(text):
        return [advice[0]]
    if asks != "where" and _NO_THING.fullmatch(fields.get("thing", "")):
        return [fields.pop("thing")]
    *name, last = fields.get("thing", "").split() or [""]
    needs_verb = re.match(rf"whe\w+ (?:do|does|did) (?:the|my) .*\b{re.escape(last)}(?: (?:at|in|on|,) .*)?$", text)
    if needs_verb and name and not (fields.get("change") or words.is_name(last)):
        fields["thing"] = " ".join(name)  # In "where does the dog sleep", the last word is the verb.
        return [last]
    if asks == "exists" and not re.search(r"\b(?:there|have|own|any|anything)\b", text):
        # In "is the basket full", the last word is no part of a name.
        names = [fields.get("thing"), *_names(fields.get("places", ()))]
        ends = (name.split()[-1] for name in names if name and not (words.is_name(name) or name in words.rooms))
        return [word for word in ends if not (words.is_name(word) or word in words.rooms or word == "me")]
    return []


def _names(places: Iterable[Place]) -> list[str]:
    return [name for place in places for name in (place.name, *_names(place.within))]


def _settled(asks: Asks | None, fields: dict[str, Any], text: str, ahead: bool) -> Asks:
    """What is asked, now that the rest is known."""
    unused, thing = fields["unused"], fields.get("thing")
    timed = any(fields.get(key) for key in ("start", "end", "before", "after", "during"))
    placed = any(fields.get(key) for key in ("places", "was", "origin", "destination"))
    past = bool(re.search(r"\b(?:was|were|been)\b", text))
    if fields.get("state") and (asks in ("when", "who") or (asks == "list" and past and not placed)):
        fields["change"] = fields.pop("state")
    if fields.get("destination") and not fields.get("change"):
        if fields.get("was"):
            fields["origin"], fields["change"] = fields.pop("was"), "moved"
        else:
            unused += [f"to {place.name}" for place in fields.pop("destination")]
    if fields.get("change") == "missing" and (past or asks in ("when", "how long", "who", "why")):
        fields["change"] = "disappeared"
    changed = fields.get("change")
    if asks == "people" and thing:
        unused.append(thing)
    if asks == "who" and not changed and not re.match(r"who ha[sd]\b", text):
        unused.append("who")
    if text.endswith(" come from"):
        fields["change"] = changed = "moved"
    if asks == "when" and not (changed or placed):
        return "last seen"
    if asks in ("list", "exists", "count", None) and changed and not (thing and asks is None):
        return "changes"
    if asks in ("list", "exists", "count") and past and not timed and "places" in fields:
        fields["was"] = fields.pop("places")
    if asks == "list" and text.startswith("which") and thing and not text.startswith("which of"):
        return "where" if not thing.endswith("s") else "list"
    if asks == "list" and not (
        placed or fields.get("state") or re.search(r"\b(?:have|see|seen|there|know)\b|^list|^show", text)
    ):
        unused.append(text.split()[0])
    if asks == "exists" and not (placed or re.search(r"\b(?:there|have|own|any|here)\b", text)):
        unused.append(text.split()[0])
    if asks is None and re.match(rf"{_AUX}\b", text):
        unused.append(text.split()[0])
    return "usually" if ahead and asks == "where" else asks or "where"
