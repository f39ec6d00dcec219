"""Tokens that are asked about by name. Only an issuer's pinned asset may be looked up so."""

import re

from tick.agent import topics
from tick.agent.routing.reading import Reading
from tick.agent.routing.route import Kind, Route
from tick.agent.routing.tool_choice import token_call, wallet_calls
from tick.config.settings import Settings
from tick.domain.figure import Figure
from tick.domain.sentence import Sentence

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


def name_asked(reading: Reading, *, after_a_check: bool) -> str | None:
    """After a check, mistaking a new name for a follow-up would lend it another token's stamp."""
    words = reading.words
    if match := _BY_NAME.search(words):
        return next(filter(None, match.groups()))
    rules = (topics.checks_asked, topics.figures_asked, topics.asks_again)
    on_a_topic = any(rule(words) for rule in rules) or wallet_calls("", None, words)
    alone = _ALONE.match(words)
    if alone and not (on_a_topic or reading.chain or _NO_NAME.fullmatch(alone[1])):
        return alone[1]
    if after_a_check and not reading.text.isupper():
        tickers = (t for t in _CAPITALS.findall(reading.text) if not _COMMON_CAPITALS.fullmatch(t))
        return next((ticker.lower() for ticker in tickers), None)
    return None


def pinned_route(reading: Reading, settings: Settings) -> Route | None:
    tickers = set(re.findall(r"\w+", _AS_A_PRICE_UNIT.sub("", reading.words)))
    found = [
        (chain, asset.address)
        for chain in settings.chains.values()
        if chain.rpc_url and reading.chain in (None, chain.name)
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
    call = token_call(address, chain.name, reading.words)
    return Route(Kind.CHECK, reading.words, [call], remarks=remarks)
