"""A pool or a launch curve, decoded. Amounts are raw units."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import Self

from tick.chains.solana.rpc.client import SolanaRpc
from tick.chains.solana.venues.constant_product import ConstantProduct
from tick.domain.amounts import share
from tick.domain.liquidity import Custody, LpStake

ON_CURVE = (LpStake(Custody.CURVE, Decimal(100)),)


def percent(part: Fraction) -> Decimal:
    return share(part.numerator, part.denominator)


@dataclass(frozen=True)
class Side:
    mint: str
    vault: str | None
    """None for a curve's SOL, which sits in the curve itself."""
    reserve: int
    """What is really there, without fees that are owed."""


@dataclass(frozen=True)
class LpToken:
    mint: str
    issued: int
    """As the pool counts them: burning lowers only `supply`."""
    supply: int


@dataclass(frozen=True)
class Position:
    amounts: Mapping[str, int]
    """By mint."""
    key: str
    """The mint of the NFT whose holder owns it, or else its owner."""
    has_nft: bool = True


@dataclass(frozen=True)
class Pool:
    venue: str
    address: str
    vault_owner: str
    token: Side
    quote: Side
    price: Fraction
    """Of the token in the quote asset; zero where it has none."""
    fee: Fraction | None
    formula: ConstantProduct | None = None
    lp: LpToken | None = None
    stakes: tuple[LpStake, ...] = ()
    """Those that the pool's own bytes show."""
    positions: Callable[[SolanaRpc], Awaitable[list[Position]]] | None = None
    """Reads the rest. It leaves out a position, or a part of one, whose terms it cannot tell."""
    freezes_to_lock: bool = False
    """A position whose NFT is frozen is locked for good."""
    trading: bool = True
    redeemed: bool = False
    """Its providers have taken out all that they put in."""
    assumed_fee: bool = False
    """Its fee account is missing, so the published rates stand in."""

    @property
    def is_curve(self) -> bool:
        return self.stakes == ON_CURVE

    def facing(self, token: str) -> Self:
        if self.token.mint == token:
            return self
        return replace(
            self,
            token=self.quote,
            quote=self.token,
            price=self.price and 1 / self.price,
            formula=self.formula and self.formula.flipped(),
        )
