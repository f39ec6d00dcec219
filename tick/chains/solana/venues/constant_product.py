"""The swap formula of launch curves and constant-product pools, in raw units."""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto
from fractions import Fraction
from typing import Self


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
