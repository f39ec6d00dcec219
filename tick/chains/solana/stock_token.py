"""A mint's display multiplier and pause. Wallets show its raw amounts times the multiplier."""

import math
from datetime import UTC, datetime
from decimal import Decimal

from tick.chains.solana.extensions import Extension
from tick.chains.solana.rpc.client import SolanaRpc
from tick.chains.solana.token_context import AddressSnapshot, take_snapshot
from tick.domain.stock import Multiplier, StockState
from tick.domain.unread import UnreadableError
from tick.sources.base import Sources

_LATEST_TIME = 2**35


async def read_state(sources: Sources, address: str) -> StockState:
    return state_in(await take_snapshot(sources.client(SolanaRpc), address))


def state_in(snapshot: AddressSnapshot) -> StockState:
    mint, source = snapshot.mint, snapshot.source
    if mint is None or mint.extensions.damaged:
        raise UnreadableError("the node has no readable mint at that address", "Check the address.")
    multiplier = Multiplier(source, Decimal(1))
    if scale := mint.extensions.known.get(Extension.SCALED_AMOUNT):
        switch = datetime.fromtimestamp(min(max(scale.switch_time, 0), _LATEST_TIME), UTC)
        before, after = map(_decimal, (scale.multiplier, scale.new_multiplier))
        multiplier = Multiplier(source, before, after, switch)
    paused = bool(mint.extensions.field(Extension.PAUSABLE, "paused"))
    return StockState(source, multiplier, paused)


def _decimal(multiplier: float) -> Decimal:
    if not (math.isfinite(multiplier) and multiplier > 0):
        raise UnreadableError("the mint's multiplier is no usable number", "Treat it as unchecked.")
    return Decimal(repr(multiplier))
