"""Whose name a token bears."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from functools import cached_property

from tick.analysis.levels import Levels
from tick.analysis.names import folded, plain
from tick.domain.figure import METHOD, Source
from tick.domain.listing import Listing
from tick.domain.stock import Issuer, Stock
from tick.domain.token import PinnedAsset, Token
from tick.domain.unread import Unread

_ISSUER_MARKS = {Issuer.ROBINHOOD: "Robinhood Token", Issuer.XSTOCKS: "xStock"}


class Shared(StrEnum):
    NAME = "name"
    SYMBOL = "symbol"
    TICKER = "ticker"
    OLDER_SYMBOL = "older symbol"

    @property
    def is_copy(self) -> bool:
        return self in (Shared.NAME, Shared.SYMBOL)


@dataclass(frozen=True)
class Original:
    """The asset that a token could be taken for."""

    shared: Shared
    source: Source
    chain: str
    address: str
    symbol: str | None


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
    token: Token | Listing, since: int | None, usd: Decimal, originals: Originals, levels: Levels
) -> Original | None:
    """The gravest likeness. `since` and `usd` are the token's own start and depth."""
    others = originals.listings
    return _copied_asset(token, originals) or _older_namesake(token, since, usd, others, levels)


def _copied_asset(token: Token | Listing, originals: Originals) -> Original | None:
    """On the token's own chain where there is one."""
    found = [
        Original(shared, METHOD, chain, asset.address, asset.symbol)
        for chain, asset in originals.pinned
        if (shared := _shared_with_pinned(token, asset))
    ]
    found += [
        Original(shared, stock.source, stock.chain, stock.address, stock.symbol)
        for stock in originals.stocks_like(token)
        if (shared := _shared_with_stock(token, stock))
    ]
    return min(
        found, key=lambda each: (not each.shared.is_copy, each.chain != token.chain), default=None
    )


def _older_namesake(
    token: Token | Listing,
    since: int | None,
    usd: Decimal,
    others: Iterable[Listing],
    levels: Levels,
) -> Original | None:
    """One address on several chains is one project."""
    least = max(Decimal(levels.namesake_usd), usd * levels.namesake_depth_ratio)
    established = [
        other
        for other in others
        if other.address != token.address
        and _same_symbol(token.symbol, other.symbol)
        and (other.liquidity_usd or 0) >= least
        and other.since is not None
        and other.since + levels.young_seconds <= (since or time.time())
    ]
    if best := max(established, key=lambda other: other.liquidity_usd or 0, default=None):
        return Original(Shared.OLDER_SYMBOL, best.source, best.chain, best.address, best.symbol)
    return None


def _shared_with_pinned(token: Token | Listing, asset: PinnedAsset) -> Shared | None:
    # Wallets show either field, so a symbol in the name's place misleads as well.
    worn = {folded(text) for text in (token.name, token.symbol) if text} - {""}
    if claimed_issuer(asset.name) is None and folded(asset.symbol or "") in worn:
        return Shared.SYMBOL
    return Shared.NAME if folded(asset.name or "") in worn else None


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
