"""Trades on planted markets, shown as the calls and events of pump.fun and PumpSwap."""

import struct
from hashlib import sha256

from tick.chains.solana.addresses import key_bytes
from tick.chains.solana.venues import pump_curve, pumpswap
from tick.sandbox.solana.instructions import instruction
from tick.sandbox.solana.pump import Curve, Market
from tick.sandbox.solana.transactions import Invocation, Step

_EVENT_CALL = bytes.fromhex("e445a52e51cb9a1d")


def buy(market: Market, buyer: str, tokens: int) -> Invocation:
    """Build a buy, to be sent inside `market.trading()`."""
    return _trade(market, buyer, tokens, is_buy=True)


def sell(market: Market, seller: str, tokens: int) -> Invocation:
    return _trade(market, seller, tokens, is_buy=False)


def call_of(program: str, name: str, *accounts: str, steps: list[Step]) -> Invocation:
    """Build a call of the Anchor instruction with this name."""
    return Invocation(instruction(program, discriminator(f"global:{name}"), *accounts), steps)


def trade_event(mint: str, trader: str, tokens: int, lamports: int, *, is_buy: bool) -> bytes:
    amounts = struct.pack("<QQ?", lamports, tokens, is_buy)
    return (
        discriminator("event:TradeEvent")
        + key_bytes(mint)
        + amounts
        + key_bytes(trader)
        + bytes(40)
    )


def event_call(event: bytes) -> Invocation:
    return Invocation(instruction(pump_curve.PROGRAM, _EVENT_CALL + event))


def _trade(market: Market, trader: str, tokens: int, *, is_buy: bool) -> Invocation:
    mint, before = market.coin.address, market.formula.quote
    steps: list[Step] = [*(market.buy if is_buy else market.sell)(trader, tokens)]
    name = "buy" if is_buy else "sell"
    if not isinstance(market, Curve):
        return call_of(pumpswap.PROGRAM, name, market.address, trader, mint, steps=steps)
    event = trade_event(mint, trader, tokens, abs(market.formula.quote - before), is_buy=is_buy)
    steps.append(event_call(event))
    call = call_of(pump_curve.PROGRAM, name, mint, market.address, trader, steps=steps)
    return Invocation(call.instruction, steps, [event])


def discriminator(name: str) -> bytes:
    return sha256(name.encode()).digest()[:8]
