"""PumpSwap pools, migrations and routes on the local Solana."""

import struct
from collections.abc import Sequence
from fractions import Fraction
from math import isqrt

from solders.instruction import Instruction

from tick.chains.solana.addresses import WRAPPED_SOL, key_bytes
from tick.chains.solana.venues import pumpswap
from tick.chains.solana.venues.pool import ConstantProduct, FeeOn
from tick.chains.solana.venues.venue import account_discriminators
from tick.sandbox.solana.balances import balance_of, plant_holding, wrapped_sol
from tick.sandbox.solana.engine import Engine
from tick.sandbox.solana.instructions import Coin, instruction, key_or_zero, pay
from tick.sandbox.solana.minting import create_mint
from tick.sandbox.solana.pump import POOL_RATES, Curve, Market
from tick.sandbox.solana.trades import call_of, discriminator
from tick.sandbox.solana.transactions import Invocation, Step

_POOL_SIZE = 301


class Pool(Market):
    """A PumpSwap pool, filled with `holder`'s tokens. With `provider`, that wallet creates it and
    holds the LP tokens. Otherwise it is the canonical pool, and they are burned."""

    def __init__(
        self,
        engine: Engine,
        coin: Coin,
        holder: str,
        tokens: int,
        lamports: int,
        provider: str | None = None,
    ) -> None:
        super().__init__(
            engine, coin, pumpswap.PROGRAM, pumpswap.PUBLISHED_RATES if provider else POOL_RATES
        )
        self._creator = provider or pumpswap.migrator(coin.address)
        self._fee_recipient = None if provider else holder
        self._sol = wrapped_sol(engine)
        self.address = pumpswap.pool_address(self._creator, coin.address, WRAPPED_SOL)
        self._issued = isqrt(tokens * lamports)
        minted = self._issued - pumpswap.UNMINTED_LP if provider else 0
        self.lp = create_mint(
            engine, holder=provider, supply=minted, decimals=9, mint_authority=self.address
        )
        plant_holding(engine, self._sol, self.address, lamports)
        self._write()
        engine.send(
            coin.open_account(self.address, engine.payer),
            coin.transfer(holder, self.address, tokens),
        )
        self._settle()

    def withdraw(self, provider: str, lp_tokens: int) -> list[Instruction]:
        """Build a withdrawal of liquidity, to be sent inside `trading`."""
        part = Fraction(lp_tokens, self._issued)
        tokens, lamports = int(self.formula.token * part), int(self.formula.quote * part)
        self._issued -= lp_tokens
        return [
            self.lp.burn(provider, lp_tokens),
            self.coin.open_account(provider, provider),
            self.coin.transfer(self.address, provider, tokens),
            *self._pay_out(provider, lamports),
        ]

    def _open(self) -> None:
        """Its vaults are token accounts, so nothing needs unlocking."""

    def _settle(self) -> None:
        held = [balance_of(self.engine, coin, self.address) for coin in (self.coin, self._sol)]
        self.formula = ConstantProduct(held[0], held[1], held[0], held[1], self._fees, FeeOn.QUOTE)
        self._write()

    def _write(self) -> None:
        vaults = (coin.account_of(self.address) for coin in (self.coin, self._sol))
        keys = (self._creator, self.coin.address, WRAPPED_SOL, self.lp.address, *vaults)
        data = account_discriminators("Pool")[0] + bytes(3) + b"".join(map(key_bytes, keys))
        data += struct.pack("<Q", self._issued) + key_or_zero(self._fee_recipient)
        self.engine.plant(self.address, pumpswap.PROGRAM, data.ljust(_POOL_SIZE, b"\0"))

    def _pay_in(self, buyer: str, lamports: int) -> list[Instruction]:
        wrapped = self._sol.account_of(buyer)
        return [
            self._sol.open_account(buyer, buyer),
            pay(buyer, wrapped, lamports),
            instruction(self._sol.program, bytes([17]), wrapped, write=[wrapped]),
            self._sol.transfer(buyer, self.address, lamports),
            self._unwrap(buyer),
        ]

    def _pay_out(self, seller: str, lamports: int) -> list[Instruction]:
        return [
            self._sol.open_account(seller, seller),
            self._sol.transfer(self.address, seller, lamports),
            self._unwrap(seller),
        ]

    def _unwrap(self, owner: str) -> Instruction:
        keys = (self._sol.account_of(owner), owner)
        return instruction(self._sol.program, bytes([9]), *keys, owner, write=keys, sign=[owner])


def migrate(curve: Curve) -> Pool:
    """Move all that the curve holds into its canonical pool."""
    tokens = balance_of(curve.engine, curve.coin, curve.address)
    pool = Pool(curve.engine, curve.coin, curve.address, tokens, curve.formula.real_quote)
    curve.close()
    return pool


def rest_of_buy_event(mint: str, tokens: int, lamports: int) -> bytes:
    """Encode the event for the part of a buy that went beyond the end of its curve."""
    amounts = struct.pack("<72xQQ72x", tokens, lamports)
    return discriminator("event:PostCompleteBuyEvent") + bytes(32) + key_bytes(mint) + amounts


def multi_hop(trader: str, pools: Sequence[str], steps: list[Step]) -> Invocation:
    """Build a PumpSwap route through these pools and curves. The program's address fills the
    accounts that Tick does not read."""
    other = pumpswap.PROGRAM
    hops = (key for pool in pools for key in (other, other, pool, other, other))
    return call_of(pumpswap.PROGRAM, "multi_hop_swap", trader, *[other] * 15, *hops, steps=steps)
