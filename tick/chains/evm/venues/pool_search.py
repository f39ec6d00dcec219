"""Bounded searches of pools' state. Each is one `eth_call` to PoolSearch.sol, by state override."""

import asyncio
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, NamedTuple

from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.calls import Call
from tick.chains.evm.snapshot import Snapshot
from tick.domain.unread import UnreadableError

CODE = bytes.fromhex(files(__package__).joinpath("PoolSearch.hex").read_text())
_ADDRESS = "0x" + "5ea2" * 10
_GAS = 16_000_000
_TICKS = Function("ticks(address,bytes,bytes,int256)", "int256[]")
_FIRST_POSITIONS = Function("firstPositions(address)", "uint256[]")
_LATEST_POSITIONS = Function("latestPositions(address,address,uint256,uint256)", "uint256[]")
_HOOKLESS_POOLS = Function("hooklessPools(address,address,address)", "uint256[]")
# A pool with a smaller tick spacing has thousands of words in its bitmap.
_LEAST_SPACING = 10
# Reading an NFT of a pool that the call has not seen yet takes about 11,000 gas.
_V4_CALLS, _V4_NFTS_A_CALL = 4, 1_250


class Tick(NamedTuple):
    at: int
    net: int
    seconds_outside: int
    """Only v3 pools record this."""


async def all_ticks(
    snapshot: Snapshot, target: str, bitmap: bytes, record: bytes, spacing: int
) -> list[Tick] | None:
    """Return a pool's initialised ticks, lowest first, or None if they cannot all be read.

    `bitmap` and `record` are the calldata that asks `target` for a word of the bitmap and for a
    tick, each without its last argument.
    """
    if spacing < _LEAST_SPACING:
        return None
    words = await _search(snapshot, _ADDRESS, _TICKS, target, bitmap, record, spacing)
    if words is None:
        return None
    return [Tick(*words[at : at + 3]) for at in range(0, len(words) - 2, 3)]


async def first_v3_nfts(snapshot: Snapshot, manager: str, pool: str) -> Sequence[int]:
    """Return the ids of the pool's first position NFTs. The caller must verify them, since the
    manager's storage layout is guessed."""
    return await _search(snapshot, manager, _FIRST_POSITIONS, pool) or ()


async def latest_v4_nfts(snapshot: Snapshot, manager: str, token: str) -> Sequence[int]:
    """Return the token's position NFTs among the manager's newest, oldest first. The manager has no
    index by pool or owner."""
    skips = range(0, _V4_CALLS * _V4_NFTS_A_CALL, _V4_NFTS_A_CALL)
    found = await asyncio.gather(
        *(
            _search(snapshot, _ADDRESS, _LATEST_POSITIONS, manager, token, skip, _V4_NFTS_A_CALL)
            for skip in skips
        )
    )
    return sorted(nft for nfts in found for nft in nfts or ())


async def hookless_v4_tiers(
    snapshot: Snapshot, state_view: str, one: str, other: str
) -> list[tuple[int, int]]:
    """Return the (fee, tick spacing) of the pools with no hook between two currencies. Only fees of
    whole basis points up to 10% are tried."""
    first, second = sorted((one, other))
    words = await _search(snapshot, _ADDRESS, _HOOKLESS_POOLS, state_view, first, second) or ()
    return [divmod(word, 2**24) for word in words]


async def _search(snapshot: Snapshot, at: str, function: Function, *arguments: Any) -> Any:
    """Return None if the search fails, so that the caller falls back on the logs."""
    try:
        return function.result(await snapshot.run(CODE, Call(at, function(*arguments), gas=_GAS)))
    except UnreadableError:
        return None
