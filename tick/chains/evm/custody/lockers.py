"""Reads the locks on LP tokens and positions from the records of known locker contracts.

To support another locker, write a reader and add it to `_READERS`.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tick.chains.evm.rpc.abi import Event, Function
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.pool_logs import (
    DecodedLogs,
    PoolLogs,
    logs_in_transaction,
    read_events,
    topic,
)
from tick.chains.evm.venues.v4_pool import KEY
from tick.chains.evm.venues.venue import MOST_PROVIDERS, LpHolding
from tick.domain.unread import UnreadableError

FOREVER = 2**256 - 1
_UNCX_COUNT = Function("getNumLocksForToken(address)", "uint256")
_UNCX_TERMS = "uint256,uint256,uint256,uint256,uint256,address"
_UNCX_LOCK = Function("tokenLocks(address,uint256)", _UNCX_TERMS)
_UNCX_LOCK_ID = Function("TOKEN_LOCKS(address,uint256)", "uint256")
_UNCX_LOCK_BY_ID = Function("LOCKS(uint256)", f"address,{_UNCX_TERMS}")
_UNCX_V3_LOCK = Function(
    "getLock(uint256)", "uint256,address,address,uint256,address,address,address,address,uint256"
)
_UNCX_V4_LOCK = Function("getLockInfo(uint256)", f"uint256,address,uint256,{KEY},uint256,uint256")
_PINK_TERMS = "uint256,address,address,uint256,uint256,uint256"
_PINK_V1_LOCKS, _PINK_LOCKS = (
    Function("getLocksForToken(address,uint256,uint256)", f"({_PINK_TERMS}{more})[]")
    for more in ("", ",uint256,uint256,uint256,uint256,string")
)
_TEAM_DEPOSIT = Event("Deposit(uint256,address indexed,address indexed,uint256,uint256)")
_TEAM_LOCK = Function("lockedToken(uint256)", "address,address,uint256,uint256,bool")
_NFT_MOVED = Event("Transfer(address indexed,address indexed,uint256 indexed)")


@dataclass(frozen=True)
class Lock:
    owner: str
    size: int
    until: int
    """The Unix time at which it unlocks. For a vesting lock, the time of its first release."""


@dataclass(frozen=True)
class _Locker:
    snapshot: Snapshot
    logs: PoolLogs
    holding: LpHolding

    async def view(self, function: Function, *arguments: Any) -> Any:
        return await self.snapshot.view(self.holding.holder, function, *arguments)

    async def records_of_nft(self, function: Function) -> list[Any]:
        """Return the lock records that may be this NFT's. These lockers have no lookup by NFT, so
        the lock's id is taken from their logs in the transaction that gave them the NFT."""
        locker, issuer, nft = self.holding.holder, self.holding.asset, self.holding.nft
        if issuer is None or nft is None:
            return []
        moves = await read_events(
            self.snapshot, self.logs, issuer, _NFT_MOVED, None, topic(locker), topic(nft)
        )
        if not moves.found:
            return _empty_or_raise(moves)
        beside = await logs_in_transaction(self.snapshot, self.logs, moves.found[-1][0], locker)
        ids = {int.from_bytes((*log.topics[1:], log.data[:32])[0]) for log in beside}
        records = (self.view(function, each) for each in sorted(ids)[:MOST_PROVIDERS])
        return [record for record in await asyncio.gather(*records) if record]


def _empty_or_raise(events: DecodedLogs) -> list[Any]:
    """Return no locks. If some logs were unread, raise so that the user sees the remedy."""
    if events.unread:
        raise UnreadableError.of(events.unread)
    return []


async def _uncx_v2(locker: _Locker) -> list[Lock]:
    pair = locker.holding.asset

    async def lock(index: int) -> Lock | None:
        terms = await locker.view(_UNCX_LOCK, pair, index)
        # Later versions keep locks by id.
        if terms is None and (lock_id := await locker.view(_UNCX_LOCK_ID, pair, index)) is not None:
            terms = await locker.view(_UNCX_LOCK_BY_ID, lock_id)
        return Lock(terms[-1], terms[-5], terms[-3]) if terms else None

    count = await locker.view(_UNCX_COUNT, pair) or 0
    locks = await asyncio.gather(*map(lock, range(min(count, MOST_PROVIDERS))))
    return [each for each in locks if each]


async def _pinklock_v1(locker: _Locker) -> list[Lock]:
    locks = await locker.view(_PINK_V1_LOCKS, locker.holding.asset, 0, MOST_PROVIDERS - 1)
    return [Lock(owner, amount, until) for _, _, owner, amount, _, until in locks or ()]


async def _pinklock(locker: _Locker) -> list[Lock]:
    locks = await locker.view(_PINK_LOCKS, locker.holding.asset, 0, MOST_PROVIDERS - 1)
    return [
        Lock(owner, amount - released, until)
        for _, _, owner, amount, _, until, _, _, _, released, _ in locks or ()
    ]


async def _team_finance(locker: _Locker) -> list[Lock]:
    address, pair = locker.holding.holder, locker.holding.asset
    if pair is None or locker.holding.nft is not None:
        return []
    deposits = await read_events(locker.snapshot, locker.logs, address, _TEAM_DEPOSIT, topic(pair))
    if not deposits.found:
        return _empty_or_raise(deposits)
    ids = list({fields[2]: None for _, fields in deposits.found})[:MOST_PROVIDERS]
    records = await asyncio.gather(*(locker.view(_TEAM_LOCK, each) for each in ids))
    return [
        Lock(owner, amount, until)
        for token, owner, amount, until, withdrawn in filter(None, records)
        if token == pair and not withdrawn
    ]


async def _uncx_v3(locker: _Locker) -> list[Lock]:
    holding = locker.holding
    return [
        Lock(owner, holding.size, until)
        for _, issuer, _, nft, owner, _, _, _, until in await locker.records_of_nft(_UNCX_V3_LOCK)
        if (issuer, nft) == (holding.asset, holding.nft)
    ][-1:]


async def _uncx_v4(locker: _Locker) -> list[Lock]:
    return [
        Lock(owner, locker.holding.size, until)
        for _, owner, nft, _, _, until in await locker.records_of_nft(_UNCX_V4_LOCK)
        if nft == locker.holding.nft
    ][-1:]


async def _pons(locker: _Locker) -> list[Lock]:
    return [Lock(locker.holding.holder, locker.holding.size, FOREVER)]


_READERS: dict[str, Callable[[_Locker], Awaitable[list[Lock]]]] = {
    "uncx_v2": _uncx_v2,
    "uncx_v3": _uncx_v3,
    "uncx_v4": _uncx_v4,
    "team_finance": _team_finance,
    "pinklock_v1": _pinklock_v1,
    "pinklock": _pinklock,
    "pons": _pons,
}


async def read_locks(
    snapshot: Snapshot, logs: PoolLogs, kind: str, holding: LpHolding
) -> Sequence[Lock]:
    """Return the locks on a holding. They may add up to less than the holding, since a part with no
    record is not known to be locked."""
    locks = await _READERS[kind](_Locker(snapshot, logs, holding))
    return locks if sum(lock.size for lock in locks) <= holding.size else []
