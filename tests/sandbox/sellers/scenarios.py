"""Scenarios of x402 sellers for each stamp, on either chain family. Each returns the seller's
address, and every payment has the same price."""

from collections.abc import Sequence
from typing import Protocol

PRICE = 100
"""In cents, like every amount here."""
CROWD = 12
_BUDGET = 10 * PRICE
_ROUNDS = 2


class SellerBuilder(Protocol):
    @property
    def exchange(self) -> str:
        """A rich wallet that deals with very many others."""

    def wallet(self) -> str:
        """Create a wallet with no stablecoins."""

    def send(self, sender: str, recipient: str, cents: int) -> None:
        """A plain transfer."""

    def pay(self, buyer: str, seller: str, cents: int) -> None:
        """An x402 payment, sent by a facilitator."""

    def wait(self, seconds: int) -> None: ...


def funded(market: SellerBuilder, funder: str, count: int, cents: int = _BUDGET) -> list[str]:
    wallets = [market.wallet() for _ in range(count)]
    for wallet in wallets:
        market.send(funder, wallet, cents)
    return wallets


def all_pay(
    market: SellerBuilder, buyers: Sequence[str], seller: str, rounds: int = _ROUNDS
) -> str:
    for buyer in [*buyers] * rounds:
        market.pay(buyer, seller, PRICE)
    return seller


def rich_seller(market: SellerBuilder) -> str:
    return funded(market, market.exchange, 1, 2 * CROWD * _BUDGET)[0]


def popular(market: SellerBuilder, payers: int = CROWD) -> str:
    """Independent payers pay the seller: PASSED, or NOT YET if they are few."""
    return all_pay(market, funded(market, market.exchange, payers), market.wallet())


def trying_it_out(market: SellerBuilder) -> str:
    """The operator pays its own service from a few wallets: OPERATOR."""
    seller = rich_seller(market)
    return all_pay(market, [seller, *funded(market, seller, 2)], seller)


def ring(market: SellerBuilder) -> str:
    """WASH: it funds its payers."""
    seller = rich_seller(market)
    return all_pay(market, funded(market, seller, CROWD), seller)


def ring_by_go_between(market: SellerBuilder) -> str:
    """WASH: it funds a wallet that funds its payers."""
    seller = rich_seller(market)
    [go_between] = funded(market, seller, 1, CROWD * _BUDGET)
    return all_pay(market, funded(market, go_between, CROWD), seller)


def cashing_out(market: SellerBuilder) -> str:
    """The seller sends its takings to the exchange that funds its payers: PASSED."""
    seller = rich_seller(market)
    market.send(seller, market.exchange, CROWD * _BUDGET)
    return all_pay(market, funded(market, market.exchange, CROWD), seller)


def one_backer(market: SellerBuilder) -> str:
    """A wallet with no tie to the seller funds all its payers: NOT YET."""
    [backer] = funded(market, market.exchange, 1, CROWD * _BUDGET)
    return all_pay(market, funded(market, backer, CROWD), market.wallet())


def paying_back(market: SellerBuilder, cents: int = _ROUNDS * PRICE) -> str:
    """WASH: its payers get it all back. PASSED where that is only a small refund."""
    buyers = funded(market, market.exchange, CROWD)
    seller = all_pay(market, buyers, market.wallet())
    for buyer in buyers:
        market.send(seller, buyer, cents)
    return seller
