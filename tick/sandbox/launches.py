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


MINUTE = 60


def organic(stage: Stage) -> str:
    """Strangers find it over an hour, and some of them sell."""
    token, _ = open_launch(stage, "MEADOW", kept=2)
    return add_traders(stage, token)


def bundled(stage: Stage) -> str:
    """The dev funds six wallets, which take 30% in the opening block and sell a third of it."""
    dev = stage.wallet()
    wallets = [stage.wallet(dev) for _ in range(6)]
    token, _ = open_launch(stage, "MAGPIE", wallets, each=5, dev=dev)
    for wallet in wallets[:2]:
        stage.sell(token, wallet, Decimal(5))
    return add_traders(stage, token)


def open_launch(
    stage: Stage,
    symbol: str,
    buyers: Sequence[str] = (),
    *,
    each: Decimal | int = 0,
    kept: int = 0,
    dev: str | None = None,
) -> tuple[str, str]:
    """The token and its dev. `buyers` buy in the block of the launch."""
    dev = dev or stage.wallet()
    stage.wait(MINUTE)
    token = stage.launch(dev, symbol, Decimal(kept))
    if buyers:
        stage.buy(token, [(buyer, Decimal(each)) for buyer in buyers])
    stage.wait(5)
    return token, dev


def add_traders(stage: Stage, token: str) -> str:
    """Six strangers buy 13.5% between them, and two sell a part."""
    people = [stage.wallet() for _ in range(6)]
    for number, person in enumerate(people):
        stage.wait(10 * MINUTE)
        stage.buy(token, [(person, Decimal(20 + number) / 10)])
    stage.wait(MINUTE)
    for person in people[:2]:
        stage.sell(token, person, Decimal("0.5"))
    stage.wait(MINUTE)
    return token
