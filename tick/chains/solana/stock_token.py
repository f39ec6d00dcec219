"""Reads a mint's pause, and the multiplier by which wallets scale its raw amounts."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

from tick.chains.solana.extensions import Extension
from tick.chains.solana.token_context import AddressSnapshot
from tick.domain.stock import FeedPrice, Multiplier, StockState
from tick.domain.unread import UnreadableError

_LATEST_TIME = 2**35


@dataclass(frozen=True)
class SolanaStockToken:
    snapshot: AddressSnapshot

    async def state(self) -> StockState:
        return state_in(self.snapshot)

    async def feed_price(self, feed: str) -> FeedPrice:
        raise UnreadableError("Tick reads no price feeds on Solana", "Use the issuer's price.")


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
