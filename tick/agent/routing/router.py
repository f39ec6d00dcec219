"""Routes a message, trying its addresses first, then its words, then the earlier subject."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tick.agent import candidates, knowledge, topics
from tick.agent.calls import CALLS_A_ROUND, ToolRequest
from tick.agent.ledger import ToolRun
from tick.agent.routing.follow_up import follow_up, named_in
from tick.agent.routing.markets import asks_for_a_ranking, market_call, repeat_market_request
from tick.agent.routing.message import ParsedMessage
from tick.agent.routing.names import (
    asks_of_another,
    is_a_topic,
    name_asked,
    name_in_passing,
    pinned_route,
)
from tick.agent.routing.route import Route, RouteKind
from tick.agent.routing.tool_choice import first_guess, token_call, wallet_call
from tick.config.settings import Settings
from tick.domain.sentence import Sentence
from tick.pasted.addresses import find_addresses
from tick.tools.wallet.rules.drain_check import DRAIN_ADVICE

_SEARCH = re.compile(
    r"^(?:please )?(?:search|find|look up)(?: for)?(?: the)?(?: token)?"
    r" (?!(?:out|if|whether|who|what|how|my|its?|this|that)\b)(\S.{0,40})$"
)
_AGENT_ID = re.compile(r"\bagent (?:id |number )?#?(\d{1,20})\b")
# Past this, a message that mentions safety is seldom just a request for a check.
_SHORT_MESSAGE_WORDS = 8


def route_message(
    parsed: ParsedMessage, last_shown: Sequence[ToolRun], settings: Settings
) -> Route:
    """Decide what to look up. `last_shown` are the results that the conversation was last about."""
    route = _by_address(parsed, settings) or _by_words(parsed, last_shown, settings)
    if topics.says_drained(parsed.words):
        return replace(route, remarks=[*route.remarks, DRAIN_ADVICE])
    return route


def _by_address(parsed: ParsedMessage, settings: Settings) -> Route | None:
    words, chain, pasted = parsed.words, parsed.chain, parsed.pasted
    problems = [problem.sentence for problem in pasted.problems[:CALLS_A_ROUND]]
    if pasted.addresses and not problems and (market := market_call(parsed)):
        return Route(RouteKind.OPEN, words, [market])
    requests = [first_guess(given, words, chain, settings) for given in pasted.addresses]
    requests += [wallet_call(name, chain, words) for name in parsed.ens_names]
    if len(requests) > CALLS_A_ROUND:
        problems.append(Sentence.of("Only the first addresses were checked. Send the rest next."))
    if requests or problems:
        kind = RouteKind.CHECK if requests else RouteKind.UNCLEAR
        return Route(kind, words, requests[:CALLS_A_ROUND], remarks=problems)
    return None


def _by_words(parsed: ParsedMessage, last_shown: Sequence[ToolRun], settings: Settings) -> Route:
    words = parsed.words
    known = knowledge.look_up(words)
    if not known and topics.asks_of_own_wallet(words):
        # After a token's check, an answer would lend the wallet that token's stamp.
        wallets = [tool_run for tool_run in last_shown if tool_run.result.subject.kind == "wallet"]
        return follow_up(parsed, wallets) if wallets else Route(RouteKind.UNCLEAR, words)
    if not known and last_shown and (sequel := _sequel(parsed, last_shown[-1])):
        return Route(RouteKind.CHECK, words, [sequel])
    lookup = _lookup(parsed)
    # "Its price" needs no market of the same name as the token at hand.
    if lookup and lookup.tool == "perp_quote" and named_in(words, last_shown):
        lookup = None
    # "What is funding?" asks for a definition, and "and the funding?" about the last market.
    is_a_list = lookup and lookup.tool in ("perps_markets", "stocks_list")
    if lookup and not (is_a_list and (known or last_shown) and not asks_for_a_ranking(words)):
        return Route(RouteKind.OPEN, words, [lookup])
    if not known and (pinned := pinned_route(parsed, settings)):
        return pinned
    if known or knowledge.asks_for_a_definition(words):
        return Route(RouteKind.CONVERSATION, words)
    return _by_subject(parsed, last_shown)


def _by_subject(parsed: ParsedMessage, last_shown: Sequence[ToolRun]) -> Route:
    words, name = parsed.words, name_asked(parsed, after_a_check=bool(last_shown))
    stamped = [tool_run.result.subject for tool_run in last_shown if tool_run.result.stamp]
    if any(subject.kind == "token" for subject in stamped) and (not name or is_a_topic(name)):
        name = None if parsed.chain else name_in_passing(words)
    if not name and len({subject.identity for subject in stamped}) == 1 and asks_of_another(words):
        return Route(RouteKind.UNCLEAR, words)
    if last_shown and (not name or named_in(name, last_shown) or _is_a_figure(name, last_shown)):
        return follow_up(parsed, last_shown)
    is_unclear = name or topics.asks_of_risk(words) or topics.asks_for_advice(words)
    is_short = len(words.split()) <= _SHORT_MESSAGE_WORDS
    return Route(RouteKind.UNCLEAR if is_unclear and is_short else RouteKind.OPEN, words, name=name)


def _is_a_figure(word: str, last_shown: Sequence[ToolRun]) -> bool:
    """Return whether the word names a figure of the last result, as "spread" does after a perp's
    quote. It must have no stamp, in case the word is a ticker."""
    results = [tool_run.result for tool_run in last_shown]
    is_named = any(topics.figures_named(word, result.figures) for result in results)
    return is_named and not any(result.stamp for result in results)


def _sequel(parsed: ParsedMessage, last: ToolRun) -> ToolRequest | None:
    """Return a call that takes its other arguments from the last search or quote."""
    words, arguments = parsed.words, last.call.arguments
    if last.call.tool == candidates.SEARCH:
        token = candidates.chosen(last, words, parsed.chain)
        return token_call(token.address, token.chain, words) if token and token.address else None
    if last.call.tool == "swap_quote" and topics.asks_of_risk(words):
        traded = find_addresses(f"{arguments['buy']} {arguments['sell']}").addresses
        if traded and not name_asked(parsed, after_a_check=True):
            return token_call(traded[0].address, last.result.subject.chain, words)
    return repeat_market_request(parsed, last)


def _lookup(parsed: ParsedMessage) -> ToolRequest | None:
    on_chain = {"chain": parsed.chain} if parsed.chain else {}
    if agent := _AGENT_ID.search(parsed.words):
        return ToolRequest("agent_lookup", {"agent_id": int(agent[1])} | on_chain)
    if search := _SEARCH.match(parsed.words):
        query = re.sub(r" on (the )?\w+( chain)?$", "", search[1]) if on_chain else search[1]
        return ToolRequest("token_search", {"query": query} | on_chain)
    return market_call(parsed)
