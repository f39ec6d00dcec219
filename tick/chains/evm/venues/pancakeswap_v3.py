"""PancakeSwap v3: Uniswap v3 with another fee tier and a longer Swap event."""

from dataclasses import dataclass
from typing import ClassVar

from tick.chains.evm.rpc.abi import Event
from tick.chains.evm.venues.uniswap_v3 import UniswapV3, V3Pool


@dataclass(frozen=True, kw_only=True)
class PancakePool(V3Pool):
    swapped: ClassVar = Event(
        "Swap(address indexed,address indexed,int256,int256,uint160,uint128,int24,uint128,uint128)"
    )


class PancakeSwapV3(UniswapV3):
    name = "PancakeSwap v3"
    tiers = (100, 500, 2_500, 10_000)
    pool_type = PancakePool


VENUE = PancakeSwapV3
