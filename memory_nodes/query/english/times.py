"""Times as people say them, in the local time zone."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone

Window = tuple[datetime | None, datetime | None]

_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()
_COUNTS = {word: n + 1.0 for n, word in enumerate(_NUMBERS)} | {"a": 1, "an": 1, "half an": 0.5, "half a": 0.5}
_COUNTS |= {"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "a couple of": 2, "a few": 3, "few": 3}
_COUNTS |= {"couple of": 2, "half": 0.5}
_SECONDS = {"second": 1, "sec": 1, "s": 1, "minute": 60, "min": 60, "hour": 3600, "hr": 3600, "h": 3600}
_SECONDS |= {"day": 86400, "week": 7 * 86400, "month": 30 * 86400, "year": 365 * 86400}
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_MONTHS = "january february march april may june july august september october november december".split()
_PARTS = {"morning": (4, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (20, 30), "tonight": (17, 30)}
_PARTS |= {"overnight": (20, 30), "breakfast": (6, 10), "lunch": (12, 14), "lunchtime": (12, 14), "dinner": (18, 21)}

_COUNT = rf"(?:\d{{1,6}}(?:\.\d+)?|{'|'.join(sorted(_COUNTS, key=len, reverse=True))})"
_UNIT = rf"(?:{'|'.join(_SECONDS)})s?"
_MONTH = rf"(?:{'|'.join(_MONTHS)}|{'|'.join(month[:3] for month in _MONTHS)}|sept)"
_NTH = r"\d\d?(?:st|nd|rd|th)?"
_DAY = (
    rf"(?:the )?day before yesterday|today|yesterday|tomorrow|(?:(?:last|this|next) )?(?:{'|'.join(_WEEKDAYS)})s?"
    rf"|\d{{4}}-\d\d-\d\d|(?:the )?{_NTH} (?:of )?{_MONTH}(?: \d{{4}})?"
    rf"|{_MONTH} (?:the )?{_NTH}(?!:)(?:(?: ,)? \d{{4}})?"
    r"|(?:last|this) (?:week|month)|(?:last|this|the) weekend"
)
_PART = rf"(?:(?:this|last|the) )?(?:{'|'.join(_PARTS)})s?(?: time)?"
_HOUR = rf"(?:\d\d?|{'|'.join(_NUMBERS)})"
_ZONE = r"(?: (?:utc|gmt))?"
_CLOCK = (
    rf"(?:noon|midday|midnight|(?:half past|(?:a )?quarter (?:past|to)) {_HOUR}(?: [ap]m)?"
    rf"|\d\d?[:.]\d\d(?::\d\d)?(?: [ap]m)?|{_HOUR} (?:[ap]m|o'?clock)(?: [ap]m)?){_ZONE}"
)
_AGO = rf"{_COUNT} ?{_UNIT} (?:ago|earlier|back)"
_PIECE = rf"(?:{_AGO}|{_DAY}|{_PART}|{_CLOCK})\b"
_GLUE = r"(?:(?:at|on|in|during|around|about|earlier|sometime) )*"
# A number alone is a time only after a word that asks for one, and not before a thing that it could count.
_BARE = rf"{_HOUR}{_ZONE}(?= {_GLUE}{_PIECE}| (?:and|to|until|till|when|where|what|who)\b| [,.;?!]|$)"
# There are four kinds of piece. Without a bound, "may 3 may 3 ..." could be cut up in exponentially many ways.
_MOMENT = rf"(?:{_PIECE}|{_BARE})(?:(?: ,)? {_GLUE}{_PIECE}| (?:at|around) {_BARE}){{0,3}}"
_PHRASE = re.compile(
    rf"(?<!\S)(?:(?:between|from) (?P<first>{_MOMENT}) (?:and|to|until|till) (?P<second>{_MOMENT})"
    rf"|(?:(?P<since>since|in|over|during|within|for) )?(?:the (?:last|past)|past|last(?= {_COUNT} ?{_UNIT}))"
    rf" (?P<span>(?:{_COUNT} ?)?{_UNIT})"
    rf"|(?P<recently>recently|lately|just now|a (?:moment|while) ago)"
    rf"|(?P<side>since|after|before|until|till|by|as of|at|around) {_GLUE}(?P<edge>{_MOMENT})"
    rf"|{_GLUE}(?={_PIECE})(?P<moment>{_MOMENT}))(?!\S)"
)
_PIECES = re.compile(rf"\b(?:(?P<ago>{_AGO})|(?P<day>{_DAY})|(?P<part>{_PART})|(?P<clock>{_CLOCK}|{_HOUR}{_ZONE}))\b")
_RECENTLY = {"recently": 86400, "lately": 3 * 86400, "a while ago": 86400}
_WAKING = range(7, 23)

WORDS = frozenset(re.findall(r"[a-z']{2,}", re.sub(r"\?P<\w+>|\\\w", " ", _PHRASE.pattern)))


def take_time(text: str, now: datetime, ahead: bool) -> tuple[str, Window, list[str]]:
    """The text with a comma in place of its time; that time; and the phrases that could not be read as one.

    `now` is local and has no zone. A time that names no day is the last such one, or if `ahead`, the next.
    """
    found = list(_PHRASE.finditer(text))
    rest = _PHRASE.sub(",", text)
    if not found:
        return text, (None, None), []
    with suppress(ValueError, OverflowError):
        start, end = _window(found, now, ahead)
        if all(t is None or 1970 <= t.year < 2200 for t in (start, end)) and not (start and end and start > end):
            return rest, (start, end), []
    return rest, (None, None), [match[0] for match in found]


def _window(found: list[re.Match[str]], now: datetime, ahead: bool) -> Window:
    """Further phrases may only add the day, as in "yesterday, what moved after 3"."""
    main = next((match for match in found if not match["moment"]), found[0])
    others = [match["moment"] or (match["side"] == "at" and match["edge"]) for match in found if match is not main]
    if not all(others) or (others and (main["span"] or main["recently"])):
        raise ValueError
    if main["span"] or main["recently"]:
        return now - (_length(main["span"]) if main["span"] else timedelta(0, _RECENTLY.get(main[0], 300))), now

    def pieces(text: str) -> dict[str, str]:
        named = [(match.lastgroup or "", match[0]) for match in _PIECES.finditer(" ".join([text, *map(str, others)]))]
        if len(dict(named)) < len(named):
            raise ValueError
        return dict(named)

    if main["first"]:
        first, second = pieces(main["first"]), pieces(main["second"])
        shared = {key: value for key, value in (first | second).items() if key in ("day", "ago") or "clock" in first}
        start = _moment(shared | first, now, ahead)[0]
        if "day" in second or "ago" in second or "part" in second:
            end = _moment(second, now, ahead)[1]
            return start if start <= end else _moment(shared | first, end, False)[0], end
        return start, _moment(second, start, True, waking=False)[1]
    start, end = _moment(pieces(main["edge"] or main["moment"]), now, ahead)
    sides = {"since": (start, None), "after": (end, None), "before": (None, start), "as of": (end, end)}
    low, high = sides.get(main["side"], (None, end) if main["side"] in ("until", "till", "by") else (start, end))
    if others and main["side"] in ("after", "before"):
        day = _moment(pieces(""), now, ahead)
        return low or day[0], high or day[1]
    return low, high


def _moment(pieces: dict[str, str], now: datetime, ahead: bool, waking: bool = True) -> tuple[datetime, datetime]:
    days: tuple[date, date] | None = None
    if ago := pieces.get("ago"):
        length = _length(ago)
        then = datetime.fromtimestamp(now.timestamp() - length.total_seconds())
        if not re.search("day|week|month|year", ago):
            return then, then
        days = then.date(), then.date()
    if "day" in pieces:
        days = _days(pieces["day"], now.date(), ahead)
    part = pieces.get("part", "")
    hours = next((_PARTS[word] for w in part.split() for word in (w, w[:-1]) if word in _PARTS), None)
    if days is None and part.startswith(("this", "last", "tonight")):
        days = (now.date() - timedelta(part.startswith("last")),) * 2
    if "clock" not in pieces and hours is None and days:
        return datetime.combine(days[0], time()), datetime.combine(days[1], time.max)
    if days and days[0] != days[1]:
        raise ValueError
    choices = []
    for day in days[:1] if days else [now.date() + timedelta(n) for n in (-1, 0, 1)]:
        midnight = datetime.combine(day, time())
        if "clock" in pieces:
            choices += [(moment, moment) for moment in _clock(pieces["clock"], midnight, hours, waking)]
        elif hours:
            choices.append((midnight + timedelta(hours=hours[0]), midnight + timedelta(hours=hours[1])))
    past, future = [c for c in choices if c[0] <= now], [c for c in choices if c[1] > now]
    return min(future) if future and (ahead or not past) else max(past)


def _clock(text: str, midnight: datetime, part: tuple[int, int] | None, waking: bool) -> list[datetime]:
    """What a time of day can mean on one day. "At 3" is in the afternoon, unless something says otherwise."""
    numbers = [n for word in text.split() for n in ([_COUNTS[word]] if word in _NUMBERS else re.findall(r"\d+", word))]
    hour, minute, second = map(int, [*(numbers or [0 if "midnight" in text else 12]), 0, 0][:3])
    if "am" in text.split() or "pm" in text.split():
        hours = [hour % 12 + 12 * ("pm" in text) if hour <= 12 else hour]
    elif hour > 12 or not numbers or text.startswith("0") or (re.search(r"\d\d:|utc|gmt", text) and part is None):
        hours = [hour]
    else:
        both = [hour % 12, hour % 12 + 12]
        usual = range(13) if part and part[1] <= 12 else range(12, 24) if part else _WAKING if waking else both
        hours = [h for h in both if h in usual] or both
        hours = [hour % 12] if part and part[1] > 24 and hour % 12 < 6 else hours
    shift = 30 * ("half" in text) + 15 * ("quarter" in text) * (-1 if " to " in text else 1)
    zone = timezone.utc if text.endswith(("utc", "gmt")) else None
    moments = (
        datetime.combine(midnight, time(h, minute, second), zone)
        + timedelta(days=bool(part and part[1] > 24 and h < 6), minutes=shift)
        for h in hours
    )
    return [moment.astimezone().replace(tzinfo=None) if zone else moment for moment in moments]


def _days(text: str, today: date, ahead: bool) -> tuple[date, date]:
    words, monday = text.split(), today - timedelta(today.weekday())
    if words[-1] in ("today", "yesterday", "tomorrow"):
        day = today + timedelta({"today": 0, "yesterday": -1, "tomorrow": 1}[words[-1]] - ("before" in words))
    elif words[-1] == "week":
        monday -= timedelta(7 * (words[0] == "last"))
        return monday, monday + timedelta(6)
    elif words[-1] == "weekend":
        saturday = monday + timedelta(5 if today.weekday() >= 5 and words[0] != "last" else -2)
        return saturday, saturday + timedelta(1)
    elif words[-1] == "month":
        day = today.replace(day=1) - timedelta(words[0] == "last")
        return day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1])
    elif (name := words[-1].removesuffix("s")) in _WEEKDAYS:
        back = (today.weekday() - _WEEKDAYS.index(name)) % 7
        day = today + timedelta(7 - back if ahead or words[0] == "next" else -(back or 7 * (words[0] == "last")))
    elif "-" in text:
        day = date.fromisoformat(text)
    else:
        month = next(n + 1 for n, name in enumerate(_MONTHS) if name[:3] in (word[:3] for word in words))
        number, *year = map(int, re.findall(r"\d+", text))
        day = date(
            year[0] if year else today.year - (not ahead and (month, number) > (today.month, today.day)), month, number
        )
    return day, day


def _length(text: str) -> timedelta:
    match = re.match(rf"(?:({_COUNT}) ?)??({'|'.join(_SECONDS)})s?\b", text)
    assert match
    count = match[1] or "a"
    return timedelta(seconds=(_COUNTS.get(count) or float(count)) * _SECONDS[match[2]])
