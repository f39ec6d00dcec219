"""pump.fun curves for real mints, and what they share with PumpSwap pools.

LiteSVM lacks both programs, so a trade is the token and SOL transfers that they would make, and
the account's bytes are written from the balances afterwards:

    with market.trading():
        engine.send(*market.buy(alice, tokens), *market.buy(bob, tokens))
"""

import struct
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction

from solders.instruction import Instruction

from tick.chains.solana.addresses import key_bytes
from tick.chains.solana.extensions import WHOLE_BPS
from tick.chains.solana.venues import pump_curve, pump_fees, pumpswap
from tick.chains.solana.venues.pool import ConstantProduct, FeeOn
from tick.chains.solana.venues.venue import account_discriminators
from tick.sandbox.solana.balances import balance_of, plant_sol_price
from tick.sandbox.solana.engine import SOL, Engine, new_address
from tick.sandbox.solana.instructions import Coin, pay
from tick.sandbox.solana.minting import create_mint

FEE_RECIPIENT = "CebN5WGQ4jvEPvsVU4EoHEpgzq1VV7AbicfhtW4xC9iM"
POOL_RATES = (20, 5, 95)
_CURVE_SIZE = 151
# Parts of the supply, which is a billion on pump.fun.
_VIRTUAL_TOKENS = Fraction(1073, 1000)
_FOR_SALE = Fraction(7931, 10_000)


def plant_fees(engine: Engine, program: str, tiers: Sequence[tuple[int, pump_fees.Rates]]) -> None:
    """Write the program's fee tiers. Each starts at a market value in lamports."""
    rows = b"".join(struct.pack("<Q8x3Q", value, *rates) for value, rates in tiers)
    head = account_discriminators("FeeConfig")[0] + struct.pack(
        "<33x3QI", *pumpswap.PUBLISHED_RATES, len(tiers)
    )
    engine.plant(pump_fees.config_address(program), pump_fees.PROGRAM, head + rows + bytes(28))


def cost_of(formula: ConstantProduct, tokens: int) -> int:
    """Return what a buy of exactly these tokens pays into the pool, before fees."""
    return tokens * formula.quote // (formula.token - tokens) + 1


class Market(ABC):
    address: str
    formula: ConstantProduct

    def __init__(self, engine: Engine, coin: Coin, program: str, rates: pump_fees.Rates) -> None:
        self.engine = engine
        self.coin = coin
        self._fees = tuple(Fraction(bps, WHOLE_BPS) for bps in rates)
        plant_sol_price(engine)
        if not engine.account(FEE_RECIPIENT):
            engine.fund(FEE_RECIPIENT)
        if not engine.account(pump_fees.config_address(program)):
            usual = pump_curve.PUBLISHED_RATES if program == pump_curve.PROGRAM else POOL_RATES
            plant_fees(engine, program, [(0, usual)])

    @contextmanager
    def trading(self) -> Iterator[None]:
        """Send what `buy` and `sell` return inside this block, in the order it was made."""
        with self.engine.lock:
            self._open()
            try:
                yield
            finally:
                self._settle()

    def buy(self, buyer: str, tokens: int) -> list[Instruction]:
        if tokens > self.formula.real_token:
            raise ValueError("The market has fewer tokens for sale than that")
        cost = cost_of(self.formula, tokens)
        self.formula = self.formula.moved(-tokens, cost)
        return [
            self.coin.open_account(buyer, buyer),
            *self._pay_in(buyer, cost),
            pay(buyer, FEE_RECIPIENT, self.formula.charge(cost)),
            self.coin.transfer(self.address, buyer, tokens),
        ]

    def sell(self, seller: str, tokens: int) -> list[Instruction]:
        gross = tokens * self.formula.quote // (self.formula.token + tokens)
        if gross > self.formula.real_quote:
            raise ValueError("The market cannot pay for that many tokens")
        self.formula = self.formula.moved(tokens, -gross)
        return [
            self.coin.transfer(seller, self.address, tokens),
            *self._pay_out(seller, gross),
            pay(seller, FEE_RECIPIENT, self.formula.charge(gross)),
        ]

    @abstractmethod
    def _open(self) -> None: ...

    @abstractmethod
    def _settle(self) -> None: ...

    @abstractmethod
    def _pay_in(self, buyer: str, lamports: int) -> list[Instruction]: ...

    @abstractmethod
    def _pay_out(self, seller: str, lamports: int) -> list[Instruction]: ...


class Curve(Market):
    """A pump.fun bonding curve. The curve's address must already hold the coin's whole supply."""

    def __init__(
        self, engine: Engine, coin: Coin, creator: str, virtual_sol: int = 30 * SOL
    ) -> None:
        super().__init__(engine, coin, pump_curve.PROGRAM, pump_curve.PUBLISHED_RATES)
        self.address = pump_curve.curve_address(coin.address)
        self._creator = creator
        self._virtual_sol = virtual_sol
        self._supply = balance_of(engine, coin, self.address)
        engine.fund(self.address, engine.rent(_CURVE_SIZE))
        self._settle()

    def close(self) -> None:
        """Empty the curve and mark it complete, as a migration does."""
        self.engine.fund(self.address, self.engine.rent(_CURVE_SIZE))
        self._write(ConstantProduct(0, 0, 0, 0, ()))

    def _open(self) -> None:
        # The system program moves lamports only out of an account that it owns.
        self.engine.fund(self.address, self._lamports())

    def _settle(self) -> None:
        sold = self._supply - balance_of(self.engine, self.coin, self.address)
        tokens, for_sale = (int(self._supply * part) for part in (_VIRTUAL_TOKENS, _FOR_SALE))
        start = ConstantProduct(tokens, self._virtual_sol, for_sale, 0, self._fees, FeeOn.QUOTE)
        self._write(start.moved(-sold, self._lamports() - self.engine.rent(_CURVE_SIZE)))

    def _write(self, state: ConstantProduct) -> None:
        self.formula = state
        reserves = (state.token, state.quote, state.real_token, state.real_quote)
        fields = struct.pack("<5Q?", *reserves, self._supply, not state.real_token)
        data = account_discriminators("BondingCurve")[0] + fields + key_bytes(self._creator)
        data = data.ljust(_CURVE_SIZE, b"\0")
        self.engine.plant(self.address, pump_curve.PROGRAM, data, state.real_quote)

    def _lamports(self) -> int:
        account = self.engine.account(self.address)
        return account.lamports if account else 0

    def _pay_in(self, buyer: str, lamports: int) -> list[Instruction]:
        return [pay(buyer, self.address, lamports)]

    def _pay_out(self, seller: str, lamports: int) -> list[Instruction]:
        return [pay(self.address, seller, lamports)]


def launch_curve(
    engine: Engine, dev: str, names: tuple[str, str] | None = None, virtual_sol: int = 30 * SOL
) -> Curve:
    """Create a plain coin as `dev`, with its whole supply on its curve."""
    mint = new_address()
    curve = pump_curve.curve_address(mint)
    coin = create_mint(engine, names=names, holder=curve, address=mint, creator=dev)
    return Curve(engine, coin, dev, virtual_sol)
