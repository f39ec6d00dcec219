"""What every chain can tell of the assets in one wallet. A read that fails raises."""

from decimal import Decimal
from fractions import Fraction
from typing import Protocol

from tick.domain.holding import Price, Worthless
from tick.domain.token import Token
from tick.domain.unread import Unread

EMPTY_POOL_USD = 1
"""A withdrawal leaves specks behind."""

Worth = Price | Worthless | Unread


class Appraiser(Protocol):
    """Amounts are raw units that the wallet holds or has moved."""

    at_once: int
    """How many tokens to screen together."""
    most_screened: int

    async def cash(self, asset: str) -> Price:
        """Of the wrapped coin or a stablecoin."""

    async def screen(self, token: str, amount: int) -> tuple[Token, Worth]:
        """Cheaply, in the places where most tokens trade."""

    async def multiplier(self, token: str) -> Decimal:
        """By which wallets scale a screened token's amounts. Pools take no notice of it."""

    async def sell(self, token: str, amount: int) -> Worth:
        """The whole amount, in any pool that Tick can find."""

    async def growth(self, asset: str) -> Fraction | None:
        """Its dollar price over that of a day ago. It is the wrapped coin, or has been priced."""

    def close(self) -> None: ...
