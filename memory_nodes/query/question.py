"""From a question in words to the thing that it asks for."""

import re
import unicodedata

from memory_nodes.errors import InputError

MAX_LENGTH = 500

_COURTESY = r"(?:(?:hey|hi|ok|okay|robot|please|(?:can|could|would) you|do you (?:know|remember)|tell me|show me) )*"
_ASKING = (
    r"where(?: exactly)?(?:'?s|'re| is| are| was| were)"
    r"|where (?:did|do|can|could|would|have|has) (?:i|you|we|someone)(?: last)? (?:leave|left|put|see|seen|find|keep)"
    r"|where|find(?: me)?|locate|look for|search for|have you seen|did you see|is there|are there"
    r"|i (?:can't|cannot|can not) find|i(?:'m| am) looking for|(?:what is |what's )?the location of"
)
_ARTICLE = r"(?:(?:the|a|an|my|our|your|his|her|their|some|any|that|this|those|these|all the|all) )?"
_TAIL = r"(?: (?:is|are|was|were|located|kept|last seen|last|right now|now|currently|anywhere|at|please|again))*"
_QUESTION = re.compile(f"{_COURTESY}(?:(?:{_ASKING}) )?{_ARTICLE}(?P<thing>.+?){_TAIL}")
_POINTING = re.compile(r"it|they|this|that|these|those|one|the|a|my|is|find|where|(?:thing|object)(?: in th\w+ \w+)?")
_NOT_A_NAME = re.compile(
    r"^(?:is|are|was|were|do|does|did|has|have|can i|can we|should|go|put|take|bring)\b"
    r"|\b(?:what|what's|which|who|whose|when|why|how|where|not|did|go|went|moved?|usually|nearest|closest"
    r"|on|in|at|under|inside|near|next to|beside|behind|above|below|between|from|before|after|since|ago|that"
    r"|yesterday|today|tonight|earlier|morning|afternoon|evening|noon|last|or)\b"
)


def thing_asked_for(question: str) -> str | None:
    """The X of "where is X?", in lower case; empty for "where is this?".

    None for another kind of question, or one with a condition: that must not be dropped in silence.
    """
    if len(question) > MAX_LENGTH:
        raise InputError(f"The question has {len(question)} characters. Ask in at most {MAX_LENGTH}.")
    text = unicodedata.normalize("NFKC", question).casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    match = _QUESTION.fullmatch(" ".join(re.findall(r"[^\W_]+(?:'[^\W_]+)?", text)))
    if not match or _POINTING.fullmatch(match["thing"]):
        return ""
    return None if _NOT_A_NAME.search(match["thing"]) else match["thing"]
