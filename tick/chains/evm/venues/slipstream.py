"""Aerodrome Slipstream: Uniswap v3 with a pair's pools keyed by tick spacing in place of fee."""

from dataclasses import dataclass
from typing import Any, ClassVar

from tick.chains.evm.rpc.abi import Event, Function
from tick.chains.evm.venues.uniswap_v3 import UniswapV3, V3Pool
from tick.chains.evm.venues.venue import NO_DEADLINE


@dataclass(frozen=True, kw_only=True)
class SlipstreamPool(V3Pool):
    exact_input: ClassVar = Function(
        "exactInputSingle((address,address,int24,address,uint256,uint256,uint256,uint160))"
    )
    quote_input: ClassVar = Function(
        "quoteExactInputSingle((address,address,uint256,int24,uint160))", "uint256,uint160"
    )

    def terms(self, sell: str, recipient: str, amount: int) -> tuple[Any, ...]:
        return (sell, self.other(sell), self.tier, recipient, NO_DEADLINE, amount, 0, 0)


class Slipstream(UniswapV3):
    name = "Aerodrome Slipstream"
    tiers = (1, 10, 50, 100, 200, 2_000)
    pool_type = SlipstreamPool
    get_pool = Function("getPool(address,address,int24)", "address")
    created = Event("PoolCreated(address indexed,address indexed,int24 indexed,address)")


VENUE = Slipstream
