"""What an address is, and the plain facts of a token."""

from dataclasses import dataclass
from enum import StrEnum

from tick.domain.figure import Source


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
    chain: str
    address: str
    kind: AddressKind
    source: Source
    tokens: tuple[str, ...] = ()
    """The token that it is or leads to. Two for a pool of which neither side is the quote."""


@dataclass(frozen=True)
class PinnedAsset:
    """An issuer's asset, known by chain and address alone."""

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
    """In raw units."""
