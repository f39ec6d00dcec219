"""Whether a question after a check is about something else, which must not borrow its stamp."""

import re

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
        r"\b(?:does|did|has|can|will|is|was) NAME (?:have|be|get|been|an?|\w+ed|\w+able)\b",
        rf"\bNAME's (?:{_TOPIC})\b",
        r"\b(?:compared?(?: \w+)? (?:to|with)|than|vs|versus) NAME$",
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
)


def asks_of_another(words: str) -> bool:
    return bool(_ANOTHER.search(words))


def is_a_topic(word: str) -> bool:
    """As in "check liquidity"."""
    return bool(re.fullmatch(_TOPIC, word))


def name_in_passing(words: str) -> str | None:
    """As in "can I sell pepe?"."""
    names = (name for place in _PLACES_OF_A_NAME for name in place.findall(words))
    return next((name for name in names if not _NO_NAME.fullmatch(name)), None)
