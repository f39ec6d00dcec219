"""What a launch story needs of a chain, so that each story is written once for both."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Protocol


class Stage(Protocol):
    """Each call is a real transaction. Shares are percent of the token's supply."""

    @property
    def exchange(self) -> str:
        """A funded wallet that deals with very many others."""

    def wallet(self, funder: str | None = None, *, stablecoin: bool = False) -> str:
        """A new wallet, funded enough to trade and to fund others. Without `funder`, its money
        comes from a source that it shares with nobody."""

    def launch(self, dev: str, symbol: str, kept: Decimal = Decimal(0)) -> str:
        """A plain token with no powers. The dev ends up with `kept`; the rest is in a pool or
        curve, deep enough to raise no warning, that nobody can withdraw."""

    def buy(
        self, token: str, buyers: Sequence[tuple[str, Decimal]], *, together: bool = False
    ) -> None:
        """All in the current block; with `together`, in one transaction."""

    def sell(self, token: str, seller: str, share: Decimal) -> None: ...

    def transfer(self, token: str, sender: str, recipient: str, share: Decimal) -> None: ...

    def wait(self, seconds: int) -> None:
        """Ends the current block, and lets time pass. Call it before reading the chain."""
