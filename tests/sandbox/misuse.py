"""Poisoned and drained wallets and their harmless twins, each written once for both families."""

from dataclasses import dataclass
from typing import Literal, Protocol

Bait = Literal["empty", "dust", "counterfeit"]
DOLLARS, COIN_USD = 5_000, 1_000
"""What each new owner has, in the stablecoin and in the native coin."""
_DAY = 86_400


class PaymentStage(Protocol):
    """Each call is a real transaction. Amounts are in dollars."""

    @property
    def exchange(self) -> str: ...

    @property
    def bridge(self) -> str:
        """An address that code controls."""

    def address(self, like: str | None = None) -> str:
        """One that was never used. It starts and ends as `like` does."""

    def pay(self, sender: str, recipient: str, usd: int) -> None:
        """In the stablecoin."""

    def pay_coin(self, sender: str, recipient: str, usd: int | None = None) -> None:
        """Without `usd`, all that the fee leaves."""

    def bait(self, lookalike: str, victim: str, bait: Bait) -> None: ...

    def take(self, owner: str, recipient: str, usd: int) -> None:
        """The owner grants a stranger its stablecoin, and the stranger moves it."""

    def buy(self, wallet: str, usd: int) -> str:
        """Swaps the native coin for a new token, and gives the token."""

    def wait(self, seconds: int) -> None: ...


@dataclass(frozen=True)
class Story:
    wallet: str
    other: str
    """The look-alike, or where the money went."""


def owner(stage: PaymentStage) -> str:
    wallet = stage.address()
    stage.pay_coin(stage.exchange, wallet, COIN_USD)
    stage.pay(stage.exchange, wallet, DOLLARS)
    stage.wait(600)
    return wallet


def poisoned(stage: PaymentStage, bait: Bait = "empty") -> Story:
    wallet, payee = owner(stage), stage.address()
    stage.pay(wallet, payee, 200)
    lookalike = stage.address(like=payee)
    stage.bait(lookalike, wallet, bait)
    return Story(wallet, lookalike)


def paid_a_lookalike(stage: PaymentStage, bait: Bait = "empty") -> Story:
    story = poisoned(stage, bait)
    stage.pay(story.wallet, story.other, 700)
    return story


def dusted_by_a_stranger(stage: PaymentStage, bait: Bait = "empty") -> Story:
    """The twin of both: the bait resembles nobody, and the wallet pays its sender."""
    wallet, stranger = owner(stage), stage.address()
    stage.pay(wallet, stage.address(), 200)
    stage.bait(stranger, wallet, bait)
    stage.pay(wallet, stranger, 700)
    return Story(wallet, stranger)


def drained_by_a_grant(stage: PaymentStage, to: str | None = None, usd: int = DOLLARS) -> Story:
    story = Story(owner(stage), to or stage.address())
    stage.take(story.wallet, story.other, usd)
    return story


def emptied(stage: PaymentStage, to: str | None = None, wallet: str | None = None) -> Story:
    """By its own key. To an exchange or a bridge, it is a drain's twin."""
    story = Story(wallet or owner(stage), to or stage.address())
    stage.pay(story.wallet, story.other, DOLLARS)
    stage.pay_coin(story.wallet, story.other, COIN_USD * 9 // 10)
    return story


def emptied_to_an_old_payee(stage: PaymentStage) -> Story:
    wallet, savings = owner(stage), stage.address()
    stage.pay_coin(wallet, savings, 20)
    stage.wait(2 * _DAY)
    return emptied(stage, savings, wallet)


def emptied_after_a_trial_payment(stage: PaymentStage) -> Story:
    story = Story(owner(stage), stage.address())
    stage.pay(story.wallet, story.other, 5)
    stage.pay(story.wallet, story.other, DOLLARS - 5)
    return story


def emptied_to_a_deposit_address(stage: PaymentStage) -> Story:
    story = emptied(stage)
    stage.pay(story.other, stage.exchange, DOLLARS)
    return story


def swapped_everything(stage: PaymentStage) -> Story:
    wallet = stage.address()
    stage.pay_coin(stage.exchange, wallet, COIN_USD)
    return Story(wallet, stage.buy(wallet, COIN_USD * 95 // 100))


def swept(stage: PaymentStage, to: str | None = None, delay: int = 2) -> Story:
    """Its twins wait for hours, or forward to an exchange."""
    story = Story(stage.address(), to or stage.address())
    for _ in range(2):
        stage.pay_coin(stage.exchange, story.wallet, 8)
        stage.wait(delay)
        stage.pay_coin(story.wallet, story.other)
        stage.wait(600)
    return story
