"""Whether a question after a check is about something else, which must not borrow its stamp."""

import re
from collections.abc import Collection

from tick.agent import topics
from tick.agent.english import is_english

_ANOTHER = re.compile(
    r"\b(another|other|different|next|(?!it's|that's|what's|who's|token's|coin's|dev's)\w+'s)"
    r" (one|token|coin|wallet|address)\b(?! (hold|own|can|buy|sell|that|which)\w*)"
)
_TOPIC = r"liquidity|lp|tax(?:es)?|fees?|holders|dev|team|supply|price|launch|volume|owner|cap"
_PLACES_OF_A_NAME = [
    re.compile(place.replace("NAME", r"([a-z][a-z0-9]+)"))
    for place in (
        r"\b(?:sell|buy|ape|holds|owns|made|created|launched|controls|deployed|mint|freeze|trust"
        r"|check) (?:my )?NAME(?: tokens?| coins?)?(?: now| too| again| today)?$",
        rf"\b(?:{_TOPIC}) (?:of|for|on|in|behind) NAME\b",
        r"\b(?:does|did|has|can|will|would|is|was) NAME"
        r" (?:have|be|get|pass|been|an?|\w+ed|\w+able)\b",
        rf"\bNAME's (?:{_TOPIC})\b",
        r"\b(?:compared?(?: \w+)? (?:to|with)|than|vs|versus|now do) NAME$",
        r"\b(?:the|official) NAME (?:token|coin)\b",
        r"\b(?:token|coin) (?:called|named) NAME\b",
        r"^NAME (?:safe|legit|scam|rug|honeypot)\b",
    )
]
# In a name's place, any other word is taken for a name: the worst that follows is being asked
# for an address.
_NO_NAME = re.compile(
    rf"{_TOPIC}|(any|some|every|no)(one|body|thing|time|where)|(sell|buy|trade)s?"
    r"|(easi|safe|quick|immediate|free|real|actual|current|instant|exact|partial|ful|normal)ly"
    r"|(sell|buy|trad|send|mint|hold|freez|swapp|transferr)ing"
    r"|it|its|this|that|these|those|them|they|he|she|we|you|me|us|my|your|his|her|their|there|here"
    r"|the|an|any|all|each|both|some|most|more|much|half|part|one|what|who|which|mine|others?"
    r"|now|later|today|tomorrow|again|soon|yet|still|too|then|back|out|off|in|up|at|ok|okay|fine"
    r"|fast|quick|first|before|usual|normal|please|or|not|total|percent|dollars|usd|general|detail"
    r"|(token|coin|pool|wallet|holder|owner|account|contract|transfer|sale|balance|fund|whale"
    r"|insider|sniper|buyer|seller|purchase|swap|power|creator|deployer|developer|dev|check)s?"
    r"|mint|freeze|authority|control|code|name|money|people|ownership|metadata|risk|circulation"
    r"|bundles?|concentration|distribution|age|wash|tick|pump|raydium|uniswap|meteora|orca"
    r"|same|real|official|original|fake|right|wrong|last|second|third|new|old|whole|flagged"
    r"|is|so|and|but|how|why|can|no|yes|very|pretty|looks|seems|sounds|maybe|probably|likely"
)
_CHAT_WORDS = re.compile(
    r"(do|does|did|is|was|are|has|have|could|should|would)nt|(that|who|there|how)s|pls|plz|thx|lol"
    r"|lmao|bro|bruh|ser|fren|wen|idk|tbh|imo|btw|wtf|wdym|tldr|omg|hm+|gonna|wanna|degen|solana"
)


def asks_of_another(words: str) -> bool:
    return bool(_ANOTHER.search(words))


def is_a_topic(word: str) -> bool:
    """As in "check liquidity"."""
    return bool(re.fullmatch(_TOPIC, word))


def has_a_strange_word(words: str, names: Collection[str]) -> bool:
    """One that is neither English nor among `names`: a token's name, a slip or another language."""
    return not all(
        word in names
        or _NO_NAME.fullmatch(word)
        or _CHAT_WORDS.fullmatch(word)
        or topics.checks_asked(word)
        or topics.figures_asked(word)
        or is_english(word)
        for word in re.findall(r"(?<![\w'])[a-z]{3,}(?!\w|'t)", words)
    )


def name_in_passing(words: str) -> str | None:
    """As in "can I sell pepe?"."""
    names = (name for place in _PLACES_OF_A_NAME for name in place.findall(words))
    return next((name for name in names if not _NO_NAME.fullmatch(name)), None)
