"""A token as a market index or a token list gives it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from tick.domain.figure import Source
from tick.domain.token import Token
from tick.domain.unread import Unread


@dataclass(frozen=True)
class Listing:
    """Its pools, summed. Names are hostile, and anyone can get a token into an index."""

    source: Source
    chain: str
    address: str
    name: str | None
    symbol: str | None
    since: int | None = None
    """When its oldest pool was made, in Unix seconds."""
    liquidity_usd: Decimal | None = None
    volume_usd: Decimal | None = None
    """Over the last day."""
    price_usd: Decimal | None = None
    pools: tuple[str, ...] = ()
    """Their addresses, or in Uniswap v4 their ids."""


@dataclass(frozen=True)
class ListedTokens:
    """What the curated token lists have."""

    entries: Mapping[tuple[str, str], Sequence[Listing]]
    """By chain and address."""
    unread: Unread | None = None
    """Why a list is missing, so that a token's absence proves nothing."""

    def of(self, token: Token | Listing) -> Sequence[Listing]:
        return self.entries.get((token.chain, token.address), ())


NONE_LISTED = ListedTokens({})
