"""Classifies each holder of a pool's liquidity as burned, locked or able to withdraw."""

import asyncio
from datetime import UTC, datetime
from decimal import Decimal

from tick.chains.evm.custody.lockers import Lock, read_locks
from tick.chains.evm.identify import is_burn, is_wallet_code
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.pool_logs import PoolLogs
from tick.chains.evm.venues.venue import LpHolders, LpHolding, Pool
from tick.domain.amounts import share
from tick.domain.liquidity import Custody, LpStake
from tick.domain.unread import Unread, UnreadableError, or_unread

_LAST_DATE = int(datetime(9999, 1, 1, tzinfo=UTC).timestamp())
_EXCEEDS_POOL = Unread(
    "a provider is said to hold more than the whole pool", "Treat it as unchecked."
)
_NO_TERMS = Unread(
    "a locker holds liquidity on terms that could not be read", "Look it up on the locker's site."
)


async def read_stakes(
    snapshot: Snapshot, logs: PoolLogs, pool: Pool
) -> tuple[tuple[LpStake, ...], Unread | None]:
    """Return each provider's share of the pool and whether it can be withdrawn, largest first.

    The second value says why the shares may not cover the whole pool."""
    try:
        holders = await pool.lp_holders(snapshot, logs)
        if max((each.size for each in holders.holdings), default=0) > holders.total:
            return (), _EXCEEDS_POOL
        return await classify_holders(snapshot, logs, pool, holders)
    except UnreadableError as error:
        return (), error.unread


async def classify_holders(
    snapshot: Snapshot, logs: PoolLogs, pool: Pool, holders: LpHolders
) -> tuple[tuple[LpStake, ...], Unread | None]:
    """Like `read_stakes`, for liquidity providers that have been read already."""
    parts = await asyncio.gather(
        *(_classify_holding(snapshot, logs, pool, each, holders.total) for each in holders.holdings)
    )
    read = (stake for part in parts if not isinstance(part, Unread) for stake in part)
    stakes = sorted(read, key=lambda stake: -stake.share)
    if holders.scattered:
        stakes.append(LpStake(Custody.WITHDRAWABLE, share(holders.scattered, holders.total)))
    unread = next((part for part in parts if isinstance(part, Unread)), None)
    return tuple(stakes), holders.unread or unread


async def _classify_holding(
    snapshot: Snapshot, logs: PoolLogs, pool: Pool, holding: LpHolding, total: int
) -> list[LpStake] | Unread:
    holder, part = holding.holder, share(holding.size, total)
    if pool.is_curve:
        return [LpStake(Custody.CURVE, part, holder)]
    if is_burn(holder):
        return [LpStake(Custody.BURNED, part)]
    if kind := snapshot.chain.lockers.kinds.get(holder):
        read = await or_unread(read_locks(snapshot, logs, kind, holding))
        if isinstance(read, Unread):
            return read
        locks = [lock for lock in read if lock.size]
        return [_locked(snapshot, lock, share(lock.size, total)) for lock in locks] or _NO_TERMS
    is_wallet = is_wallet_code(await snapshot.code_start(holder))
    return [LpStake(Custody.WITHDRAWABLE if is_wallet else Custody.UNKNOWN_CONTRACT, part, holder)]


def _locked(snapshot: Snapshot, lock: Lock, part: Decimal) -> LpStake:
    if is_burn(lock.owner):
        return LpStake(Custody.BURNED, part)
    if lock.until <= snapshot.head.block.timestamp:
        return LpStake(Custody.WITHDRAWABLE, part, lock.owner)
    until = datetime.fromtimestamp(lock.until, UTC) if lock.until < _LAST_DATE else None
    return LpStake(Custody.LOCKED, part, lock.owner, until)
