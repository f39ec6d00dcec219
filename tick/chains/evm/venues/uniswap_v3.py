"""Uniswap v3."""

import asyncio
from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from typing import ClassVar

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Event, Function
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.pool_logs import Creations
from tick.chains.evm.venues.ticks import Spot, read_reserves
from tick.chains.evm.venues.v3_pool import BITMAP, TICK, V3Pool
from tick.chains.evm.venues.venue import Pool, Venue, ask
from tick.config.chain import Chain, RangesEntry

_SLOT0 = Function("slot0()", "uint160,int24")
_LIQUIDITY = Function("liquidity()", "uint128")
_FEE = Function("fee()", "uint24")
_SPACING = Function("tickSpacing()", "int24")


class UniswapV3(Venue):
    name = "Uniswap v3"
    tiers: ClassVar[tuple[int, ...]] = (100, 500, 3_000, 10_000)
    pool_type: ClassVar = V3Pool
    get_pool: ClassVar = Function("getPool(address,address,uint24)", "address")
    created: ClassVar = Event(
        "PoolCreated(address indexed,address indexed,uint24 indexed,int24,address)"
    )

    def __init__(self, entry: RangesEntry, chain: Chain) -> None:
        self.name = entry.name or self.name
        self.creations = Creations(entry.factory, self.created)
        self._entry = entry

    async def pools(self, snapshot: Snapshot, token: str, quote: str) -> Sequence[Pool]:
        tiers = (self._pool(snapshot, token, quote, tier) for tier in self.tiers)
        return [pool for pool in await asyncio.gather(*tiers) if pool]

    async def has_pool(self, snapshot: Snapshot, address: str, assets: tuple[str, str]) -> bool:
        lookup = partial(ask, snapshot, self._entry.factory, self.get_pool, *assets)
        return address in await asyncio.gather(*map(lookup, self.tiers))

    async def _pool(self, snapshot: Snapshot, token: str, quote: str, tier: int) -> Pool | None:
        assets = sorted((token, quote))
        address = await ask(snapshot, self._entry.factory, self.get_pool, *assets, tier)
        if address == ZERO_ADDRESS:
            return None
        view = partial(ask, snapshot, address)
        (root, tick), liquidity, fee, spacing, held, money = await asyncio.gather(
            *map(view, (_SLOT0, _LIQUIDITY, _FEE, _SPACING)),
            *(
                snapshot.view(asset, erc20.BALANCE_OF, address, multicall=True)
                for asset in (token, quote)
            ),
        )
        if not root:
            return None
        spot, side = Spot(root, tick, liquidity), 1 if token < quote else -1
        held, money = held or 0, money or 0
        tokens, backing = spot.virtual_reserves[::side]
        # Where the active range does not account for the balance, the rest may be out of reach.
        if 2 * backing < money or (held and not liquidity):

            async def net(tick: int) -> int:
                return int((await view(TICK, tick))[1])

            reserves = await read_reserves(spot, spacing, partial(view, BITMAP), net)
            tokens, backing = reserves[::side]
        return self.pool_type(
            venue=self.name,
            address=address,
            router=self._entry.router,
            token=token,
            quote=quote,
            wrapped_native=snapshot.chain.wrapped_native,
            depth=min(backing, money),
            backing=min(backing, money),
            tokens=min(tokens, held),
            price=spot.price(of_first=token < quote),
            fee=Decimal(fee).scaleb(-4),
            spot=spot,
            spacing=spacing,
            token_first=token < quote,
            position_manager=self._entry.position_manager,
            quoter=self._entry.quoter,
            tier=tier,
        )


VENUE = UniswapV3
