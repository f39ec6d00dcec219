"""The order in which the rules are tried."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tick.agent import candidates, knowledge, topics
from tick.agent.calls import CALLS_A_ROUND, Wanted
from tick.agent.ledger import Finding
from tick.agent.routing.follow_up import follow_up, named_in
from tick.agent.routing.markets import asks_for_a_ranking, market_call, market_sequel
from tick.agent.routing.names import name_asked, pinned_route
from tick.agent.routing.other_subject import asks_of_another, is_a_topic, name_in_passing
from tick.agent.routing.reading import Reading
from tick.agent.routing.route import Kind, Route
from tick.agent.routing.tool_choice import first_guess, token_call, wallet_call
from tick.config.settings import Settings
from tick.domain.sentence import Sentence
from tick.pasted.addresses import find_addresses
from tick.tools.wallet.rules.drain_advice import DRAIN_ADVICE

_SEARCH = re.compile(
    r"^(?:please )?(?:search|find|look up)(?: for)?(?: the)?(?: token)?"
    r" (?!(?:out|if|whether|who|what|how|my|its?|this|that)\b)(\S.{0,40})$"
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
    if not known and topics.asks_of_own_wallet(words):
        # After a token's check, an answer would lend the wallet that token's stamp.
        wallets = [finding for finding in last_shown if finding.result.subject.kind == "wallet"]
        return follow_up(reading, wallets) if wallets else Route(Kind.UNCLEAR, words)
    if not known and last_shown and (sequel := _sequel(reading, last_shown[-1])):
        return Route(Kind.CHECK, words, [sequel])
    lookup = _lookup(reading)
    # "Its price" needs no market of the same name as the token at hand.
    if lookup and lookup.tool == "perp_quote" and named_in(words, last_shown):
        lookup = None
    # "What is funding?" asks for a definition, and "and the funding?" about the last market.
    is_a_list = lookup and lookup.tool in ("perps_markets", "stocks_list")
    if lookup and not (is_a_list and (known or last_shown) and not asks_for_a_ranking(words)):
        return Route(Kind.OPEN, words, [lookup])
    if not known and (pinned := pinned_route(reading, settings)):
        return pinned
    if known or knowledge.asks_for_a_definition(words):
        return Route(Kind.CONVERSATION, words)
    return _by_subject(reading, last_shown)


def _by_subject(reading: Reading, last_shown: Sequence[Finding]) -> Route:
    words, name = reading.words, name_asked(reading, after_a_check=bool(last_shown))
    stamped = [finding.result.subject for finding in last_shown if finding.result.stamp]
    if any(subject.kind == "token" for subject in stamped) and (not name or is_a_topic(name)):
        name = None if reading.chain else name_in_passing(words)
    if not name and len({subject.identity for subject in stamped}) == 1 and asks_of_another(words):
        return Route(Kind.UNCLEAR, words)
    if last_shown and (not name or named_in(name, last_shown) or _is_a_figure(name, last_shown)):
        return follow_up(reading, last_shown)
    is_unclear = name or topics.asks_of_risk(words) or topics.asks_for_advice(words)
    is_short = len(words.split()) <= _SHORT_MESSAGE_WORDS
    return Route(Kind.UNCLEAR if is_unclear and is_short else Kind.OPEN, words, name=name)


def _is_a_figure(word: str, last_shown: Sequence[Finding]) -> bool:
    """As "spread" is after a perp's quote. No stamp is at stake, should it be a ticker."""
    results = [finding.result for finding in last_shown]
    is_named = any(topics.figures_named(word, result.figures) for result in results)
    return is_named and not any(result.stamp for result in results)


def _sequel(reading: Reading, last: Finding) -> Wanted | None:
    """A new call that takes the rest of its arguments from a search or a quote."""
    words, arguments = reading.words, last.call.arguments
    if last.call.tool == candidates.SEARCH:
        token = candidates.chosen(last, words, reading.chain)
        return token_call(token.address, token.chain, words) if token and token.address else None
    if last.call.tool == "swap_quote" and topics.asks_of_risk(words):
        traded = find_addresses(f"{arguments['buy']} {arguments['sell']}").addresses
        if traded and not name_asked(reading, after_a_check=True):
            return token_call(traded[0].address, last.result.subject.chain, words)
    return market_sequel(reading, last)


def _lookup(reading: Reading) -> Wanted | None:
    on_chain = {"chain": reading.chain} if reading.chain else {}
    if agent := _AGENT_ID.search(reading.words):
        return Wanted("agent_lookup", {"agent_id": int(agent[1])} | on_chain)
    if search := _SEARCH.match(reading.words):
        query = re.sub(r" on (the )?\w+( chain)?$", "", search[1]) if on_chain else search[1]
        return Wanted("token_search", {"query": query} | on_chain)
    return market_call(reading)
