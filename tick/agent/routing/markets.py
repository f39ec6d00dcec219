"""The usual ways to ask for a quote, so that they are answered at once and without a model."""

import re

from tick.agent.calls import Wanted
from tick.agent.routing.reading import Reading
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
_PRICE = re.compile(r"\bprice\b|trading at")
_SORTS = {
    "lowest_funding": r"(lowest|negative) funding",
    "highest_funding": r"funding",
    "open_interest": r"open interest",
    "gainers": r"gainers",
    "losers": r"losers",
}
_NOT_A_NAME = frozenset(
    """a about all an and any are at available best biggest can chain coin coins cost current
    currently do does doing equities equity for funding gainers get give have highest how
    hyperliquid i in interest is it its largest like list losers lowest mark market markets me
    most much negative now of official on open perp perpetual perpetuals perps please premium
    price quote rate rates right robinhood s share shares show solana stock stocks tell that the
    there this today token tokenized tokens top trade trading up volume what whats which with
    xstock xstocks you""".split()  # noqa: SIM905 - a list would take a page
)


def market_call(reading: Reading) -> Wanted | None:
    words, addresses, chain = reading.words, reading.pasted.addresses, reading.chain
    on_chain = {"chain": chain} if chain else {}
    if swap := _swap(reading.message, addresses):
        return Wanted("swap_quote", swap | on_chain)
    if addresses:
        asks = addresses[0].family == "evm" and _POSITIONS.search(words)
        return Wanted("perp_account", {"address": addresses[0].address}) if asks else None
    names = [word for word in re.findall(r"[\w:]+", words) if word not in _NOT_A_NAME]
    if len(names) > 1 or not "".join(names).isascii():
        return None
    if _PERPS.search(words) and not names:
        sort = next((sort for sort, rule in _SORTS.items() if re.search(rule, words)), "volume")
        dex = {"dex": "builders"} if _STOCKS.search(words) else {}
        return Wanted("perps_markets", {"sort": sort} | dex)
    if _STOCKS.search(words) and not _PERPS.search(words):
        if names:
            return Wanted("stock_quote", {"symbol": names[0]} | on_chain)
        return Wanted("stocks_list", on_chain)
    if names and (_PERPS.search(words) or _PRICE.search(words)):
        return Wanted("perp_quote", {"coin": names[0]})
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
