"""What an address is, the plain facts of a token, and its entries in outside lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum

from tick.domain.figure import Source
from tick.domain.unread import Unread


class AddressKind(StrEnum):
    TOKEN = "token"
    TOKEN_ACCOUNT = "token account"
    POOL = "pool"
    NFT = "NFT collection"
    CONTRACT = "contract"
    WALLET = "wallet"
    UNUSED = "unused"


@dataclass(frozen=True)
class Identity:
    """What an address is on one chain."""

    chain: str
    address: str
    kind: AddressKind
    source: Source
    tokens: tuple[str, ...] = ()
    """The token that the address is or belongs to. A pool with no quote asset gives both tokens."""


@dataclass(frozen=True)
class PinnedAsset:
    """An issuer's asset, such as USDC, which is recognised by chain and address alone."""

    address: str
    symbol: str | None = None
    name: str | None = None
    issuer: str | None = None
    decimals: int | None = None


@dataclass(frozen=True)
class Token:
    chain: str
    address: str
    source: Source
    name: str | None
    symbol: str | None
    decimals: int | None
    supply: int | None
    """The total supply in raw units."""


@dataclass(frozen=True)
class Listing:
    """A token's entry in a market index or a token list, with its pools summed. Anyone can get a
    token into an index, so the names are untrusted."""

    source: Source
    chain: str
    address: str
    name: str | None
    symbol: str | None
    since: int | None = None
    """When its oldest pool was made, in Unix seconds."""
    liquidity_usd: Decimal | None = None
    volume_usd: Decimal | None = None
    """The volume over the last day."""
    price_usd: Decimal | None = None
    pools: tuple[str, ...] = ()
    """The addresses of its pools, or their ids in Uniswap v4."""


@dataclass(frozen=True)
class ListedTokens:
    """The entries that the curated token lists have for some tokens."""

    entries: Mapping[tuple[str, str], Sequence[Listing]]
    """The entries by chain and address."""
    unread: Unread | None = None
    """Why a list could not be loaded. If it is set, a token's absence proves nothing."""

    def of(self, token: Token | Listing) -> Sequence[Listing]:
        return self.entries.get((token.chain, token.address), ())


NONE_LISTED = ListedTokens({})
