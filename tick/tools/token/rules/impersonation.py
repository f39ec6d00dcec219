"""Find the asset whose name a token bears."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum
from functools import cached_property

from tick.domain.figure import METHOD, Source
from tick.domain.quote import NATIVE
from tick.domain.stock import Issuer, Stock
from tick.domain.token import NONE_LISTED, ListedTokens, Listing, PinnedAsset, Token
from tick.domain.unread import Unread
from tick.tools.token.rules.age import YOUNG_SECONDS
from tick.tools.token.rules.names import folded, is_variant, mentions, plain, reads_as

# Symbols are shared all the time. A token has a claim to one only with this much liquidity, and
# this many times that of its namesake.
NAMESAKE_USD = 100_000
NAMESAKE_DEPTH_RATIO = 10
_ISSUER_MARKS = {Issuer.ROBINHOOD: "Robinhood Token", Issuer.XSTOCKS: "xStock"}
_OTHER_NAMES = {
    "SOL": ("Solana",),
    "ETH": ("Ether", "Ethereum"),
    "BNB": ("Binance Coin",),
    "USDT": ("Tether",),
    "WBTC": ("Wrapped Bitcoin",),
}
_WRAPPED = ("WETH", "WSOL", "WBNB")


class Shared(StrEnum):
    NAME = "name"
    SYMBOL = "symbol"
    COIN = "coin"
    FOREIGN_COIN = "another chain's coin"
    VARIANT = "variant"
    TICKER = "ticker"
    OLDER_SYMBOL = "older symbol"

    @property
    def is_copy(self) -> bool:
        return self in (Shared.NAME, Shared.SYMBOL, Shared.COIN)


@dataclass(frozen=True)
class Original:
    """The asset that a token could be taken for."""

    shared: Shared
    source: Source
    chain: str
    address: str | None
    """None for a chain's native coin."""
    symbol: str | None
    listed_by: Source | None = None
    """The token list that has the token under this name, which excuses the likeness."""


@dataclass(frozen=True)
class Originals:
    """What there is to compare a token with."""

    pinned: Sequence[tuple[str, PinnedAsset]]
    """Each with its chain."""
    stocks: Sequence[Stock] = ()
    listings: Sequence[Listing] = ()
    unread: Unread | None = None
    switched_off: Sequence[str] = ()
    """The titles of sources."""
    coins: Sequence[tuple[str, str]] = ()
    """Each chain with its native coin's symbol."""

    def stocks_like(self, token: Token | Listing) -> list[Stock]:
        """All that could share a name or a symbol with it, in the order of `stocks`."""
        keys = _keys(token.name, token.symbol)
        places = {place for key in keys for place in self._stocks_by_key.get(key, ())}
        return [self.stocks[place] for place in sorted(places)]

    @cached_property
    def _stocks_by_key(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, stock in enumerate(self.stocks):
            for key in _keys(stock.pinned.name, stock.symbol, stock.ticker):
                places[key].append(place)
        return places


def _keys(*texts: str | None) -> set[str]:
    return {folded(text) for text in texts if text}


def claimed_issuer(name: str | None) -> Issuer | None:
    """Every official stock token's name ends in its issuer's mark."""
    marks = _ISSUER_MARKS.items()
    return next((who for who, mark in marks if folded(name or "").endswith(folded(mark))), None)


def original_of(
    token: Token | Listing,
    since: int | None,
    usd: Decimal,
    originals: Originals,
    listed: ListedTokens = NONE_LISTED,
) -> Original | None:
    """Return the gravest likeness, on the token's own chain where there is a choice. One that a
    token list excuses comes last. `since` and `usd` are the token's own start and depth."""

    def likenesses(named: Token | Listing) -> list[Original]:
        elder = _older_namesake(named, since, usd, originals.listings)
        return [*_copied_assets(named, originals), *filter(None, [elder])]

    def excuse(original: Original) -> Source | None:
        # A token can be renamed after it was listed, so the list must know it by that name.
        asset = _unwrapped(original.symbol)
        for entry in listed.of(token):
            if any(mentions(text, asset) for text in _texts(entry)) or any(
                _unwrapped(each.symbol) == asset for each in likenesses(entry)
            ):
                return entry.source
        return None

    return min(
        (replace(each, listed_by=excuse(each)) for each in likenesses(token)),
        key=lambda each: (bool(each.listed_by), not each.shared.is_copy, each.chain != token.chain),
        default=None,
    )


def protected_names(symbol: str | None, name: str | None = None) -> list[str]:
    """Return the names, apart from its symbol, that an asset is known by."""
    return [*filter(None, [name]), *_OTHER_NAMES.get(symbol or "", ())]


def _copied_assets(token: Token | Listing, originals: Originals) -> Iterator[Original]:
    for chain, symbol in originals.coins:
        if _shared_with_pinned(token, PinnedAsset(NATIVE, symbol)):
            shared = Shared.COIN if chain == token.chain else Shared.FOREIGN_COIN
            yield Original(shared, METHOD, chain, None, symbol)
    for chain, asset in originals.pinned:
        if copied := _shared_with_pinned(token, asset):
            yield Original(copied, METHOD, chain, asset.address, asset.symbol)
    for stock in originals.stocks_like(token):
        if copied := _shared_with_stock(token, stock):
            yield Original(copied, stock.source, stock.chain, stock.address, stock.symbol)
    for chain, asset in originals.pinned:
        if _is_variant(token, asset.symbol, asset.name):
            yield Original(Shared.VARIANT, METHOD, chain, asset.address, asset.symbol)
    for chain, symbol in originals.coins:
        if _is_variant(token, symbol):
            yield Original(Shared.VARIANT, METHOD, chain, None, symbol)


def _older_namesake(
    token: Token | Listing,
    since: int | None,
    usd: Decimal,
    others: Iterable[Listing],
) -> Original | None:
    """One address on several chains is one project."""
    least = max(Decimal(NAMESAKE_USD), usd * NAMESAKE_DEPTH_RATIO)
    established = [
        other
        for other in others
        if other.address != token.address
        and _same_symbol(token.symbol, other.symbol)
        and (other.liquidity_usd or 0) >= least
        and other.since is not None
        and other.since + YOUNG_SECONDS <= (since or time.time())
    ]
    if best := max(established, key=lambda other: other.liquidity_usd or 0, default=None):
        return Original(Shared.OLDER_SYMBOL, best.source, best.chain, best.address, best.symbol)
    return None


def _texts(token: Token | Listing) -> list[str]:
    """Wallets show either field, so a symbol in the name's place misleads as well."""
    return [text for text in (token.name, token.symbol) if text]


def _unwrapped(symbol: str | None) -> str:
    """Lists call one bridged coin both ETH and WETH."""
    symbol = symbol or ""
    return symbol[1:] if symbol in _WRAPPED else symbol


def _shared_with_pinned(token: Token | Listing, asset: PinnedAsset) -> Shared | None:
    texts = _texts(token)
    symbol = asset.symbol if claimed_issuer(asset.name) is None else None
    if symbol and any(reads_as(text, symbol) for text in texts):
        return Shared.SYMBOL
    names = protected_names(asset.symbol, asset.name)
    return Shared.NAME if any(reads_as(text, name) for text in texts for name in names) else None


def _is_variant(token: Token | Listing, symbol: str | None, name: str | None = None) -> bool:
    stems = [(each, False) for each in protected_names(symbol, name)]
    # A stock token's symbol is an ordinary word too often.
    if symbol and claimed_issuer(name) is None:
        stems.append((symbol, True))
    texts = _texts(token)
    return any(is_variant(text, stem, is_symbol=kind) for text in texts for stem, kind in stems)


def _shared_with_stock(token: Token | Listing, stock: Stock) -> Shared | None:
    if _shared_with_pinned(token, stock.pinned):
        return Shared.NAME
    symbol = plain(token.symbol or "")
    if stock.symbol != stock.ticker and folded(symbol) == folded(stock.symbol):
        # Only the small x marks an xStock: GMX and Max are no copies of GMx and MAx.
        if symbol.endswith("x") and symbol[:-1].replace("l", "I").isupper():
            return Shared.SYMBOL
        if len(stock.ticker) > 3:
            return Shared.TICKER
    return Shared.TICKER if _same_symbol(token.symbol, stock.ticker) else None


def _same_symbol(one: str | None, other: str | None) -> bool:
    """Short symbols are too many for I and l to count as one."""
    return bool(one and other and plain(one) and plain(one).upper() == plain(other).upper())
