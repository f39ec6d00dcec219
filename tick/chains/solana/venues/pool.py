"""A pool or a launch curve, decoded. Amounts are raw units."""

import math
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum, auto
from fractions import Fraction
from typing import Self

from tick.chains.solana.rpc.client import SolanaRpc
from tick.domain.amounts import share
from tick.domain.liquidity import Custody, LpStake


class FeeOn(Enum):
    INPUT = auto()
    QUOTE = auto()
    TOKEN = auto()


@dataclass(frozen=True)
class ConstantProduct:
    token: int
    quote: int
    """These two set the price, and may be partly virtual."""
    real_token: int
    real_quote: int
    """These two are the most that can leave."""
    fees: tuple[Fraction, ...]
    """Each is rounded up by itself."""
    fee_on: FeeOn = FeeOn.INPUT

    @property
    def fee(self) -> Fraction:
        return sum(self.fees, Fraction())

    def flipped(self) -> Self:
        other = {FeeOn.QUOTE: FeeOn.TOKEN, FeeOn.TOKEN: FeeOn.QUOTE}.get(self.fee_on, FeeOn.INPUT)
        reserves = (self.quote, self.token, self.real_quote, self.real_token)
        return type(self)(*reserves, self.fees, other)

    def charge(self, amount: int) -> int:
        return sum(math.ceil(amount * fee) for fee in self.fees)

    def buy(self, spend: int) -> tuple[int, Self] | None:
        """The tokens bought and the pool afterwards. None where it has too few."""
        paid = {
            FeeOn.INPUT: spend - self.charge(spend),
            FeeOn.QUOTE: (spend - 1) // (1 + self.fee),
            FeeOn.TOKEN: spend,
        }[self.fee_on]
        paid = max(paid, 0)
        bought = paid and paid * self.token // (self.quote + paid)
        if bought > self.real_token:
            return None
        fees = self.charge(bought) if self.fee_on is FeeOn.TOKEN else 0
        return max(bought - fees, 0), self.moved(-bought, paid)

    def sell(self, tokens: int) -> int | None:
        """None where the pool's real reserve cannot pay it."""
        swap = self.flipped().buy(tokens)
        return swap[0] if swap else None

    def moved(self, tokens: int, quote: int) -> Self:
        return replace(
            self,
            token=self.token + tokens,
            quote=self.quote + quote,
            real_token=self.real_token + tokens,
            real_quote=self.real_quote + quote,
        )


ON_CURVE = (LpStake(Custody.CURVE, Decimal(100)),)


def percent(part: Fraction) -> Decimal:
    return share(part.numerator, part.denominator)


@dataclass(frozen=True)
class PoolSide:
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
class LpPosition:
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
    token: PoolSide
    quote: PoolSide
    price: Fraction
    """Of the token in the quote asset; zero where it has none."""
    fee: Fraction | None
    formula: ConstantProduct | None = None
    lp: LpToken | None = None
    stakes: tuple[LpStake, ...] = ()
    """Those that the pool's own bytes show."""
    positions: Callable[[SolanaRpc], Awaitable[list[LpPosition]]] | None = None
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
