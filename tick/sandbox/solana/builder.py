"""Runs launch scenarios on the local Solana, with each token on a pump.fun curve."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

from tick.chains.solana.addresses import USDC
from tick.sandbox.solana import trades
from tick.sandbox.solana.balances import known_coin, plant_holding, plant_sol_price
from tick.sandbox.solana.engine import SLOTS_PER_SECOND, SOL, Engine, new_address
from tick.sandbox.solana.instructions import pay
from tick.sandbox.solana.pump import Curve, launch_curve

_SUPPLY = 10**15
_VIRTUAL_SOL = 300 * SOL
_FIRST_FUNDING = 2 * SOL
_LARGE_BALANCE = 10**6 * SOL
_DOLLARS = 5_000 * 10**6
_CUSTOMERS = 1_000


class SolanaLaunchBuilder:
    def __init__(self, sandbox: Engine) -> None:
        self._engine = sandbox
        plant_sol_price(sandbox)
        self._usdc = known_coin(sandbox, USDC, 6)
        self.curves: dict[str, Curve] = {}

    @cached_property
    def exchange(self) -> str:
        exchange = self._engine.fund(new_address(), _LARGE_BALANCE)
        for _ in range(_CUSTOMERS):
            self._engine.send(pay(exchange, new_address(), SOL), payer=exchange)
        return exchange

    def wallet(self, funder: str | None = None, *, stablecoin: bool = False) -> str:
        engine, wallet = self._engine, new_address()
        funder = self._top_up(funder or self.wallet(new_address()), 2 * _FIRST_FUNDING)
        if stablecoin:
            # Its SOL appears without a transaction, so that only the dollars have a sender.
            engine.fund(wallet, _FIRST_FUNDING)
            plant_holding(engine, self._usdc, funder, _DOLLARS)
            opening = self._usdc.open_account(wallet, funder)
            engine.send(opening, self._usdc.transfer(funder, wallet, _DOLLARS), payer=funder)
        else:
            engine.send(pay(funder, wallet, _FIRST_FUNDING), payer=funder)
        return wallet

    def launch(self, dev: str, symbol: str, kept: Decimal = Decimal(0)) -> str:
        curve = launch_curve(self._engine, dev, (symbol.title(), symbol), _VIRTUAL_SOL)
        token = curve.coin.address
        self.curves[token] = curve
        if kept:
            self.buy(token, [(dev, kept)])
        return token

    def buy(
        self, token: str, buyers: Sequence[tuple[str, Decimal]], *, together: bool = False
    ) -> None:
        curve = self.curves[token]
        for buyer, _ in buyers:
            self._top_up(buyer, _LARGE_BALANCE)
        with curve.trading():
            for group in [buyers] if together else [[buyer] for buyer in buyers]:
                calls = [trades.buy(curve, buyer, _raw(share)) for buyer, share in group]
                self._engine.send(*calls, payer=group[0][0], version=0)

    def sell(self, token: str, seller: str, share: Decimal) -> None:
        curve = self.curves[token]
        with curve.trading():
            self._engine.send(trades.sell(curve, seller, _raw(share)), payer=seller, version=1)

    def transfer(self, token: str, sender: str, recipient: str, share: Decimal) -> None:
        coin = self.curves[token].coin
        opening = coin.open_account(recipient, sender)
        self._engine.send(opening, coin.transfer(sender, recipient, _raw(share)), payer=sender)

    def wait(self, seconds: int) -> None:
        self._engine.advance(max(1, seconds * SLOTS_PER_SECOND))

    def _top_up(self, wallet: str, lamports: int) -> str:
        """Raise the balance without a transaction, so that no funder links the wallet to others."""
        account = self._engine.account(wallet)
        return self._engine.fund(wallet, max(lamports, account.lamports if account else 0))


def _raw(share: Decimal) -> int:
    return int(_SUPPLY * share / 100)
