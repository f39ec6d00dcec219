"""What kind of message it is, and what to look up before any model is asked."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from tick.agent import knowledge, topics
from tick.agent.calls import CALLS_A_ROUND, Wanted
from tick.agent.ledger import Finding
from tick.agent.market_questions import market_call
from tick.agent.phrasing import has_expired
from tick.config.chain import Chain
from tick.config.settings import Settings
from tick.domain import display
from tick.domain.figure import Figure
from tick.domain.sentence import Sentence
from tick.pasted.addresses import Pasted, PastedAddress

_LONGEST_ADDRESS = 44
_AGAIN = re.compile(r"again|re-?check|refresh|update|\bnow\b|retry|chang")
_PRONOUN = r"(?:it|this|that|they|these|those|there|he|she|everything|(?:the|this|that|my) \w+)"
_NAMES_A_THING = re.compile(
    rf"^(?:so |and )?(?:is|are) (?!{_PRONOUN} )\S+(?: \S+){{0,2}} (?:a |an )?"
    r"(?:safe|legit|scam|rug|rugpull|honeypot|good|ok|okay|risky|dangerous|real|fake)\b"
    rf"|^(?:check|scan|analy[sz]e|audit|should i (?:buy|ape)) (?!{_PRONOUN}\b|again|for|if|on|or)"
    r"\S+(?: token| coin)?$|\$[a-z]\w+"
    rf"|^(?:(?:what|how) about|and) (?!{_PRONOUN}\b)\w+$"
)
_ASKS_FOR_A_CHECK = re.compile(r"safe|legit|scam|\brug|risky|dangerous|honey ?pot|^check")
_OTHER_CHAINS = "polygon|optimism|avalanche|avax|tron|sui|ton|blast|linea|zksync|sepolia|devnet"


class Kind(StrEnum):
    SECRET = "secret"
    CHECK = "check"
    CONVERSATION = "conversation"
    UNCLEAR = "unclear"
    OPEN = "open"
    """The rules cannot tell; a model may, with its tools."""


@dataclass(frozen=True)
class Route:
    kind: Kind
    words: str = ""
    """The message in lower case, without its addresses."""
    wanted: Sequence[Wanted] = ()
    reused: Sequence[Finding] = ()
    remarks: Sequence[Sentence] = ()
    """What code must say, whoever writes the rest."""
    names_a_thing: bool = False
    """It asks about a token by its name alone."""


def route(message: str, pasted: Pasted, last_shown: Sequence[Finding], settings: Settings) -> Route:
    """`last_shown` are the results that the conversation was last about."""
    text = unicodedata.normalize("NFKC", display.printable(pasted.rest, len(pasted.rest) + 1))
    words = text.lower().replace("\u2019", "'").strip(" ?!.,:;\"'\u00bf\u00a1")
    problems = [problem.sentence for problem in pasted.problems[:CALLS_A_ROUND]]
    chain = _chain_named(words, settings)
    market = None if problems else market_call(words, pasted.addresses, chain, message)
    known = knowledge.look_up(words)
    defines = known and market and market.tool == "perps_markets" and "top" not in words
    if market and not defines and not _names_one_of(words, last_shown):
        return Route(Kind.OPEN, words, [market])
    if pasted.addresses:
        if len(pasted.addresses) > CALLS_A_ROUND:
            problems.append(
                Sentence.of("Only the first addresses were checked. Send the rest next.")
            )
        wanted = [_check(one, chain, settings) for one in pasted.addresses[:CALLS_A_ROUND]]
        return Route(Kind.CHECK, words, wanted, remarks=problems)
    if problems:
        return Route(Kind.UNCLEAR, words, remarks=problems)
    if known or (knowledge.asks_for_a_definition(words) and not _pinned(words, chain, settings)):
        return Route(Kind.CONVERSATION, words)
    if pinned := _pinned(words, chain, settings):
        return pinned
    asks_of_a_topic = topics.checks_asked(words) or topics.figures_asked(words)
    bare_name = " " not in words and not (asks_of_a_topic or chain or _AGAIN.search(words))
    named = _NAMES_A_THING.search(words)
    about_a_topic = (
        named and named[0].startswith(("what", "how", "and")) and (asks_of_a_topic or chain)
    )
    names_a_thing = (named and not about_a_topic) or (bare_name and _is_ticker(text, last_shown))
    if last_shown and (not names_a_thing or _names_one_of(words, last_shown)):
        return _follow_up(words, chain, last_shown)
    if names_a_thing or _ASKS_FOR_A_CHECK.search(words) or topics.asks_for_advice(words):
        return Route(
            Kind.UNCLEAR if len(words.split()) <= 8 else Kind.OPEN,
            words,
            names_a_thing=bool(names_a_thing),
        )
    return Route(Kind.OPEN, words)


def _is_ticker(text: str, last_shown: Sequence[Finding]) -> bool:
    """After a check, a lone word in lower case is more likely "why" than a ticker."""
    word = text.strip(" ?!.")
    if last_shown and re.fullmatch(
        r"(?i)why|how|more|details?|explain|really|so|and|safe|yes|no|what", word
    ):
        return False
    return word.isascii() and word.isalnum()


def _chain_named(words: str, settings: Settings) -> str | None:
    for name in (*re.findall(r"\b(?:on|en|sur|auf|na|chain[:=]?) (?:the )?(\w+)", words), words):
        if chain := name and not name.isdigit() and settings.chain_named(name):
            return chain.name
        if re.fullmatch(_OTHER_CHAINS, name):
            return str(name)
    return None


def _check(pasted: PastedAddress, named: str | None, settings: Settings) -> Wanted:
    """A link knows its chain better than the words around it, and so does an address's form."""
    chain = settings.chains.get(named or "")
    fits = named if chain is None or chain.family == pasted.family else None
    if len(pasted.address) > _LONGEST_ADDRESS:
        # Outside a link, a Uniswap v4 pool id looks like a private key and is withheld.
        return token_check(f"https://dexscreener.com/{pasted.chain}/{pasted.address}", None)
    return token_check(pasted.address, pasted.chain or fits)


def token_check(address: str, chain: str | None) -> Wanted:
    return Wanted("token_risk", {"address": address} | ({"chain": chain} if chain else {}))


def _pinned(words: str, named: str | None, settings: Settings) -> Route | None:
    """Only an issuer's asset may be named by its ticker."""
    tickers = set(re.findall(r"\w+", words))
    if re.search(r"\b(for|with|in|into|to|against|vs|than) \$?(usd|pyusd|w[a-z]{3})\w*", words):
        return None
    found: list[tuple[Chain, str]] = [
        (chain, asset.address)
        for chain in settings.chains.values()
        if chain.rpc_url and named in (None, chain.name)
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
    return Route(Kind.CHECK, words, [token_check(address, chain.name)], remarks=remarks)


def _names_one_of(words: str, shown: Sequence[Finding]) -> list[Finding]:
    names = set(re.findall(r"\w+", words))
    return [found for found in shown if (found.result.subject.name or "").lower() in names]


def _follow_up(words: str, chain: str | None, shown: Sequence[Finding]) -> Route:
    on_chain = [finding for finding in shown if chain and finding.result.subject.chain == chain]
    subject = shown[0].result.subject
    if chain and not on_chain and subject.kind == "token" and subject.address:
        return Route(Kind.CHECK, words, [token_check(subject.address, chain)])
    about = (on_chain or _names_one_of(words, shown) or shown)[:CALLS_A_ROUND]
    again = bool(_AGAIN.search(words))
    stale = [
        finding
        for finding in about
        if finding.result.subject.kind != "calculation" and (again or has_expired(finding))
    ]
    wanted = [_same_call(finding) for finding in stale]
    return Route(Kind.CHECK, words, wanted, [found for found in about if found not in stale])


def _same_call(finding: Finding) -> Wanted:
    """Pinned to the chain where it was found, so that the subject stays the same."""
    arguments, chain = finding.call.arguments, finding.result.subject.chain
    pinned = {"chain": chain} if chain and finding.result.stamp else {}
    return Wanted(finding.call.tool, arguments | pinned, fresh=True)
