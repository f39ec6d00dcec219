"""What a pair's LP tokens can be redeemed for. They have no market, and a tiny amount can be a
fortune."""

import asyncio
from dataclasses import dataclass

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.venue import venues_of

_SIDES = (Function("token0()", "address"), Function("token1()", "address"))


@dataclass(frozen=True)
class Shares:
    supply: int
    reserves: tuple[tuple[str, int], ...]

    def redeemed(self, shares: int) -> tuple[tuple[str, int], ...]:
        return tuple((asset, held * shares // self.supply) for asset, held in self.reserves)


async def read_shares(snapshot: Snapshot, token: str) -> Shares | None:
    """None unless a configured venue vouches for the pair."""
    if not (first := await snapshot.view(token, _SIDES[0])):
        return None
    if not (second := await snapshot.view(token, _SIDES[1])):
        return None
    assets = (first, second)
    vouched, supply, held = await asyncio.gather(
        asyncio.gather(*(v.has_pool(snapshot, token, assets) for v in venues_of(snapshot.chain))),
        snapshot.view(token, erc20.TOTAL_SUPPLY),
        asyncio.gather(*(snapshot.view(asset, erc20.BALANCE_OF, token) for asset in assets)),
    )
    if not any(vouched) or not supply or None in held:
        return None
    return Shares(supply, tuple(zip(assets, held, strict=True)))
