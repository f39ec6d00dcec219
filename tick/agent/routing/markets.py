"""Recognises the usual ways to ask for a quote, so that they are answered without a model."""

import re

from tick.agent import topics
from tick.agent.calls import ToolRequest
from tick.agent.ledger import ToolRun
from tick.agent.routing.message import ParsedMessage
from tick.agent.routing.names import name_asked
from tick.pasted.addresses import PastedAddress

_AMOUNT = r"(?P<amount>\$?\.?\d[\d.,]*[kmb]?)"
_SWAPS = [
    re.compile(rule.replace("AMOUNT", _AMOUNT).replace("ASSET", r"\$?[a-z][a-z0-9]{1,9}|@\d"))
    for rule in (
        r"(?:swap|sell|convert|quote|trade) AMOUNT (?:worth )?(?:of )?(?P<sell>ASSET)"
        r" (?:for|to|into) (?P<buy>ASSET)\b",
        r"^AMOUNT (?:of )?(?P<sell>ASSET) (?:to|in|into) (?P<buy>ASSET)\b",
        r"how (?:much|many) (?P<buy>ASSET) (?:\w+ ){0,3}(?:for|with) AMOUNT"
        r" (?:of )?(?P<sell>ASSET)\b",
        r"buy (?P<bought>)AMOUNT (?:worth )?(?:of )?(?P<buy>ASSET)"
        r" (?:with|using) (?P<sell>ASSET)\b",
    )
]
_PERPS = re.compile(r"\bperps?\b|perpetual|funding|open interest|hyperliquid|mark price")
_POSITIONS = re.compile(r"\bperps?\b|hyperliquid|positions?\b|liquidation|leverage")
_STOCKS = re.compile(r"\b(x?stocks?|shares|share price|equit(y|ies))\b")
_RANKS = re.compile(
    r"\b(top|highest|lowest|gainers|losers|list|which|most|biggest|largest|markets|perps|stocks)\b"
)
_INSTEAD = re.compile(r"(?:(?:what|how) about |and |now )?(?:for |with )?(\S+)(?: instead)?")
_NAMED_BY = {"perp_quote": "coin", "stock_quote": "symbol"}
_PRICE = re.compile(r"\bprice\b|trading at")
_SORTS = {
    "lowest_funding": r"(lowest|negative) funding",
    "highest_funding": r"funding",
    "open_interest": r"open interest",
    "gainers": r"gainers",
    "losers": r"losers",
}
_NOT_A_NAME = frozenset(
    """a about all an and any are at available best biggest can chain change coin coins cost
    current currently do does doing entry equities equity for funding gainers get give has have
    highest how hyperliquid i impact in interest is it its largest like liquidation list losers
    lowest mark market markets me most much my negative now of official on open oracle perp
    perpetual perpetuals perps please premium
    price quote rate rates right robinhood s share shares show solana stock stocks tell that the
    there this today token tokenized tokens top trade trading up volume what whats which with
    xstock xstocks you""".split()  # noqa: SIM905 - a list would take a page
)


def market_call(parsed: ParsedMessage) -> ToolRequest | None:
    words, addresses, chain = parsed.words, parsed.pasted.addresses, parsed.chain
    on_chain = {"chain": chain} if chain else {}
    if swap := _swap(parsed.message, addresses):
        return ToolRequest("swap_quote", swap | on_chain)
    if addresses:
        asks = addresses[0].family == "evm" and _POSITIONS.search(words)
        return ToolRequest("perp_account", {"address": addresses[0].address}) if asks else None
    names = [word for word in re.findall(r"[\w:]+", words) if word not in _NOT_A_NAME]
    if len(names) > 1 or not "".join(names).isascii():
        return None
    if _PERPS.search(words) and not names:
        sort = next((sort for sort, rule in _SORTS.items() if re.search(rule, words)), "volume")
        dex = {"dex": "builders"} if _STOCKS.search(words) else {}
        return ToolRequest("perps_markets", {"sort": sort} | dex)
    if _STOCKS.search(words) and not _PERPS.search(words):
        if names:
            return ToolRequest("stock_quote", {"symbol": names[0]} | on_chain)
        return ToolRequest("stocks_list", on_chain)
    if names and (_PERPS.search(words) or _PRICE.search(words)):
        return ToolRequest("perp_quote", {"coin": names[0]})
    return None


def asks_for_a_ranking(words: str) -> bool:
    return bool(_RANKS.search(words))


def repeat_market_request(parsed: ParsedMessage, last: ToolRun) -> ToolRequest | None:
    """Repeat the last quote for another name or amount, as in "what about BTC?" or "and 50?"."""
    match, call = _INSTEAD.fullmatch(parsed.words), last.call
    if match is None:
        return None
    if re.fullmatch(_AMOUNT, other := match[1]):
        is_a_swap = call.tool == "swap_quote"
        return ToolRequest(call.tool, call.arguments | {"amount": other}) if is_a_swap else None
    is_a_name = other not in _NOT_A_NAME and not topics.figures_named(other, last.result.figures)
    # "SOL" alone reads as a chain, and not as a name.
    is_a_name &= other == "sol" or bool(name_asked(parsed, after_a_check=False))
    if call.tool in _NAMED_BY and is_a_name:
        return ToolRequest(call.tool, {_NAMED_BY[call.tool]: other.lstrip("$")})
    return None


def _swap(text: str, addresses: tuple[PastedAddress, ...]) -> dict[str, str] | None:
    text = " ".join(text.lower().split())
    marks = {f"@{number}": given.address for number, given in enumerate(addresses[:2])}
    for mark, address in marks.items():
        text = text.replace(address.lower(), mark)
    match = next(filter(None, (rule.search(text) for rule in _SWAPS)), None)
    if match is None:
        return None
    sell, buy = (marks.get(match[side], match[side].lstrip("$")) for side in ("sell", "buy"))
    amount = match["amount"]
    if "bought" in match.groupdict() and not amount.startswith("$"):
        amount = f"{amount} {buy}"
    return {"sell": sell, "buy": buy, "amount": amount}
