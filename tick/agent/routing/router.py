"""The order in which the rules are tried."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tick.agent import knowledge, topics
from tick.agent.calls import CALLS_A_ROUND, Wanted
from tick.agent.ledger import Finding
from tick.agent.routing.follow_up import follow_up, named_in
from tick.agent.routing.markets import market_call
from tick.agent.routing.names import name_asked, pinned_route
from tick.agent.routing.reading import Reading
from tick.agent.routing.route import Kind, Route
from tick.agent.routing.tool_choice import first_guess, wallet_call
from tick.checks.drain_advice import DRAIN_ADVICE
from tick.config.settings import Settings
from tick.domain.sentence import Sentence

_SEARCH = re.compile(
    r"^(?:please )?(?:search|find|look up)(?: for)?(?: the)?(?: token)? (\S.{0,40})$"
)
_AGENT_ID = re.compile(r"\bagent (?:id |number )?#?(\d{1,20})\b")
# Past this, a message that mentions safety is seldom just a request for a check.
_SHORT_MESSAGE_WORDS = 8


def route(reading: Reading, last_shown: Sequence[Finding], settings: Settings) -> Route:
    """`last_shown` are the results that the conversation was last about."""
    way = _by_address(reading, settings) or _by_words(reading, last_shown, settings)
    if topics.says_drained(reading.words):
        return replace(way, remarks=[*way.remarks, DRAIN_ADVICE])
    return way


def _by_address(reading: Reading, settings: Settings) -> Route | None:
    words, chain, pasted = reading.words, reading.chain, reading.pasted
    problems = [problem.sentence for problem in pasted.problems[:CALLS_A_ROUND]]
    if pasted.addresses and not problems and (market := market_call(reading)):
        return Route(Kind.OPEN, words, [market])
    wanted = [first_guess(given, words, chain, settings) for given in pasted.addresses]
    wanted += [wallet_call(name, chain, words) for name in reading.ens_names]
    if len(wanted) > CALLS_A_ROUND:
        problems.append(Sentence.of("Only the first addresses were checked. Send the rest next."))
    if wanted or problems:
        kind = Kind.CHECK if wanted else Kind.UNCLEAR
        return Route(kind, words, wanted[:CALLS_A_ROUND], remarks=problems)
    return None


def _by_words(reading: Reading, last_shown: Sequence[Finding], settings: Settings) -> Route:
    words = reading.words
    known = knowledge.look_up(words)
    lookup = None if named_in(words, last_shown) else _lookup(reading)
    # "What is funding?" asks for a definition; "what is the top funding?" does not.
    if lookup and not (known and lookup.tool == "perps_markets" and "top" not in words):
        return Route(Kind.OPEN, words, [lookup])
    if not known and (pinned := pinned_route(reading, settings)):
        return pinned
    if known or knowledge.asks_for_a_definition(words):
        return Route(Kind.CONVERSATION, words)
    name = name_asked(reading, after_a_check=bool(last_shown))
    if last_shown and (not name or named_in(name, last_shown)):
        return follow_up(reading, last_shown)
    is_unclear = name or topics.asks_of_risk(words) or topics.asks_for_advice(words)
    is_short = len(words.split()) <= _SHORT_MESSAGE_WORDS
    return Route(Kind.UNCLEAR if is_unclear and is_short else Kind.OPEN, words, name=name)


def _lookup(reading: Reading) -> Wanted | None:
    on_chain = {"chain": reading.chain} if reading.chain else {}
    if agent := _AGENT_ID.search(reading.words):
        return Wanted("agent_lookup", {"agent_id": int(agent[1])} | on_chain)
    if search := _SEARCH.match(reading.words):
        query = re.sub(r" on (the )?\w+( chain)?$", "", search[1]) if on_chain else search[1]
        return Wanted("token_search", {"query": query} | on_chain)
    return market_call(reading)
