"""Finds tokens that a message names without an address.

Such a name must not get the last subject's stamp. Only an issuer's pinned asset may be looked up by
name.
"""

import re
from collections.abc import Collection

from tick.agent import topics
from tick.agent.english import is_english
from tick.agent.routing.message import ParsedMessage
from tick.agent.routing.route import Route, RouteKind
from tick.agent.routing.tool_choice import token_call, wallet_calls
from tick.config.settings import Settings
from tick.domain.figure import Figure
from tick.domain.sentence import Sentence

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
_NOT_A_NAME_IN_PASSING = re.compile(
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
_PRONOUN = (
    r"(?:it|its|this|that|they|these|those|there|he|she|everything|again|for|if|on|or"
    r"|(?:the|this|that|my) \w+)\b"
)
_BY_NAME = re.compile(
    rf"^(?:so |and )?(?:is|are) (?!{_PRONOUN})(\S+(?: \S+){{0,2}}?) (?:an? )?"
    r"(?:safe|legit|scam|rug|rugpull|honeypot|good|ok|okay|risky|dangerous|real|fake)\b"
    rf"|^(?:check|scan|analy[sz]e|audit|should i (?:buy|ape)) (?!{_PRONOUN})(\S+)(?: token| coin)?$"
    r"|\$([a-z]\w+)"
)
_ALONE = re.compile(rf"^(?:(?:what|how) about |and )?(?!{_PRONOUN})([a-z0-9]+)$")
_NO_NAME = re.compile(r"why|how|more|details?|explain|really|so|and|safe|yes|no|what|report|\d+")
_CAPITALS = re.compile(r"\b[A-Z][A-Z0-9]{2,9}\b")
_COMMON_CAPITALS = re.compile(
    r"SOL|W?ETH|BNB|USD[CTG]?|NOT|YET|FLAGGED|CAREFUL|LOOKS|DEX|NFT|EVM|ERC\d*|EIP\d*|APR|NPV|IRR|PNL|DEV|TAX|FDV|OFAC"
)
_AS_A_PRICE_UNIT = re.compile(
    r"\b(for|with|in|into|to|against|vs|than) \$?(usd|pyusd|dai|w[a-z]{3})"
)


def name_asked(parsed: ParsedMessage, *, after_a_check: bool) -> str | None:
    """Return the token name that the message asks about. After a check, capitals count as a ticker
    too: a new name taken for a follow-up would get another token's stamp."""
    words = parsed.words
    if match := _BY_NAME.search(words):
        return next(filter(None, match.groups()))
    rules = (topics.checks_asked, topics.figures_asked, topics.asks_again)
    on_a_topic = any(rule(words) for rule in rules) or wallet_calls("", None, words)
    alone = _ALONE.match(words)
    if alone and not (on_a_topic or parsed.chain or _NO_NAME.fullmatch(alone[1])):
        return alone[1]
    if after_a_check and not parsed.text.isupper():
        tickers = (t for t in _CAPITALS.findall(parsed.text) if not _COMMON_CAPITALS.fullmatch(t))
        return next((ticker.lower() for ticker in tickers), None)
    return None


def pinned_route(parsed: ParsedMessage, settings: Settings) -> Route | None:
    tickers = set(re.findall(r"\w+", _AS_A_PRICE_UNIT.sub("", parsed.words)))
    found = [
        (chain, asset.address)
        for chain in settings.chains.values()
        if chain.rpc_url and parsed.chain in (None, chain.name)
        for asset in chain.pinned
        if asset.symbol.lower() in tickers
    ]
    if not found:
        return None
    chain, address = found[0]
    caveat = "This is the issuer's own asset. A token of that name at another address is not."
    remarks = [Sentence.of(caveat)]
    if others := dict.fromkeys(other.title for other, _ in found if other is not chain):
        elsewhere = Figure.words("Other chains", ", ".join(others))
        remarks.append(Sentence.of("It is also on {others}.", others=elsewhere))
    call = token_call(address, chain.name, parsed.words)
    return Route(RouteKind.CHECK, parsed.words, [call], remarks=remarks)


def asks_of_another(words: str) -> bool:
    return bool(_ANOTHER.search(words))


def is_a_topic(word: str) -> bool:
    """Return whether the word is a topic and no token's name, as in "check liquidity"."""
    return bool(re.fullmatch(_TOPIC, word))


def has_a_strange_word(words: str, names: Collection[str]) -> bool:
    """Return whether a word is neither English nor among `names`, and so may be a token's name."""
    return not all(
        word in names
        or _NOT_A_NAME_IN_PASSING.fullmatch(word)
        or _CHAT_WORDS.fullmatch(word)
        or topics.checks_asked(word)
        or topics.figures_asked(word)
        or is_english(word)
        for word in re.findall(r"(?<![\w'])[a-z]{3,}(?!\w|'t)", words)
    )


def name_in_passing(words: str) -> str | None:
    """Return a token's name that stands inside a question, as in "can I sell pepe?"."""
    names = (name for place in _PLACES_OF_A_NAME for name in place.findall(words))
    return next((name for name in names if not _NOT_A_NAME_IN_PASSING.fullmatch(name)), None)
