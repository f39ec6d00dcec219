"""How deep the pools are, and who can withdraw them."""

from collections.abc import Sequence
from decimal import Decimal

from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import Figure, Source
from tick.domain.liquidity import TRAP_FEE, WITHDRAWN_TO_LEFT, Custody, Liquidity, PoolDepth
from tick.domain.unread import Unread
from tick.tools.shared.rules.check_builder import CheckBuilder
from tick.tools.shared.rules.thresholds import THIN_LIQUIDITY_USD
from tick.tools.token.rules.lp_custody import SHORT_LOCK, CustodyShares

_MOST = 50
_DUST_USD = Decimal(100)

LIQUIDITY = CheckKind(
    "liquidity",
    "liquidity",
    "The dollar depth of the token's pools together, and whether that liquidity is burned, locked "
    "until a date, held by a launch curve, withdrawable, or in an unknown contract. Caution under "
    f"${THIN_LIQUIDITY_USD:,}, or when over {_MOST}% can be withdrawn by one wallet, sits in "
    f"unknown contracts or comes unlocked within {SHORT_LOCK.days} days. High when liquidity has "
    "been removed and next to none is left. Unknown when no pool is found, when the liquidity "
    "seems to have moved to a venue that Tick does not read, or when what was not read could "
    f"change the result. A pool with a fee of {TRAP_FEE}% or more is not counted and is "
    "reported as information, as is the custody of a pinned asset's pools.",
    topic=r"liquidity|(il)?liquid|LP|(un)?locked|pool (is|was|has)|(deep|thin|shallow) pools?",
)
_NO_POOL = Unread("no usable pool was found", "It may trade on another venue, or not yet at all.")
_UNPRICED = Unread(
    "the asset that it trades against has no dollar price here", "Check the pool's depth elsewhere."
)
_CUSTODY_UNREAD = Unread(
    "who can withdraw enough of it could not be established", "Check it elsewhere before you trade."
)


def check_liquidity(liquidity: Liquidity | Unread, *, pinned: bool) -> Check:
    if isinstance(liquidity, Unread):
        return LIQUIDITY.unknown(liquidity)
    account, source = CheckBuilder(), liquidity.source
    account.gap = liquidity.unread
    real = [pool for pool in liquidity.pools if not pool.is_trap]
    live = [pool for pool in real if not pool.removed and (pool.usd != 0 or pool.stakes)]
    if not pinned and (removed := _removed_market(real)):
        _tell_removal(account, removed, _total_usd(real), source)
    elif live:
        _tell_depth(account, live, liquidity)
        _tell_custody(account, live, source, pinned=pinned)
    else:
        _tell_venues(account, liquidity)
        account.gap = account.gap or _NO_POOL
    traps = [pool for pool in liquidity.pools if pool.is_trap and pool.usd != 0]
    if traps:
        _tell_trap(account, max(traps, key=lambda pool: pool.fee or 0), source)
    return account.check(LIQUIDITY)


def _on_curve(pool: PoolDepth) -> bool:
    return any(stake.custody is Custody.CURVE for stake in pool.stakes)


def _total_usd(pools: Sequence[PoolDepth]) -> Decimal:
    return sum((pool.usd or Decimal(0) for pool in pools), Decimal(0))


def _removed_market(pools: Sequence[PoolDepth]) -> PoolDepth | None:
    """Anyone can open a pool and empty it, so that counts only where no market is left."""
    removed = max(
        (pool for pool in pools if pool.removed), key=lambda p: p.removed_usd or 0, default=None
    )
    if removed is None or any(_on_curve(p) or (p.usd is None and not p.removed) for p in pools):
        return None
    allowed = max(_DUST_USD, (removed.removed_usd or Decimal(0)) / WITHDRAWN_TO_LEFT)
    return removed if _total_usd(pools) < min(allowed, Decimal(THIN_LIQUIDITY_USD)) else None


def _tell_removal(account: CheckBuilder, removed: PoolDepth, left: Decimal, source: Source) -> None:
    """With a venue unread, the liquidity may only have moved."""
    account.say(
        "The liquidity of its pool on {removed_venue} has been removed; {liquidity_usd} is left.",
        {
            "liquidity_usd": Figure.usd("Liquidity", left, source).flagged(),
            "removed_venue": Figure.words("Venue of the emptied pool", removed.venue, source),
            "removed_pool": Figure.address("Emptied pool", removed.address, source),
        },
        Severity.CAUTION if account.gap else Severity.HIGH,
        Confidence.POSSIBLE if account.gap else Confidence.PROVEN,
    )
    if removed.removed_usd:
        taken = Figure.usd("Liquidity removed", removed.removed_usd, source)
        account.say("About {liquidity_removed} was taken out.", {"liquidity_removed": taken})


def _tell_depth(account: CheckBuilder, pools: Sequence[PoolDepth], liquidity: Liquidity) -> None:
    source, total = liquidity.source, _total_usd(pools)
    figures = {"liquidity_venue": Figure.words("Venue of the best pool", pools[0].venue, source)}
    thin = total < THIN_LIQUIDITY_USD
    if thin and any(pool.usd is None for pool in pools):
        account.say("Its best pool is on {liquidity_venue}.", figures)
        account.gap = account.gap or _UNPRICED
        return
    where = "on" if len(pools) == 1 else "with the best pool on"
    account.say(
        f"Liquidity is {'only ' if thin else ''}{{liquidity_usd}}, {where} {{liquidity_venue}}.",
        {"liquidity_usd": Figure.usd("Liquidity", total, source).flagged(thin), **figures},
        Severity.CAUTION if thin else None,
        Confidence.POSSIBLE if account.gap else Confidence.PROVEN,
    )
    # Such a speck may be a stranger's, on a token whose market is elsewhere.
    if total < _DUST_USD and not _on_curve(pools[0]):
        _tell_venues(account, liquidity)


def _tell_venues(account: CheckBuilder, liquidity: Liquidity) -> None:
    venues = Figure.words("Venues read", ", ".join(liquidity.venues) or "none")
    account.say("Venues read: {liquidity_venues}.", {"liquidity_venues": venues})


def _tell_custody(
    account: CheckBuilder, pools: Sequence[PoolDepth], source: Source, *, pinned: bool
) -> None:
    custody = CustodyShares.of(pools, source.time)
    shares, figures = custody.describe(source)
    severity = Severity.INFO if pinned else Severity.CAUTION
    wallet, largest = max(custody.by_wallet.items(), key=lambda each: each[1], default=("", 0))
    in_contracts = custody.shares[Custody.UNKNOWN_CONTRACT]

    def find(template: str, key: str, confidence: Confidence = Confidence.PROVEN) -> None:
        figures[key] = figures[key].flagged(not pinned)
        account.say(f"{shares} {template}", figures, severity, confidence)

    if largest > _MOST:
        figures["lp_largest"] = Figure.percent("Liquidity one wallet can withdraw", largest, source)
        figures["lp_holder"] = Figure.address("Largest liquidity holder", wallet, source)
        find("One wallet, {lp_holder}, can withdraw {lp_largest} at any time.", "lp_largest")
    elif in_contracts > _MOST:
        if contract := max(custody.by_contract, key=custody.by_contract.__getitem__, default=None):
            figures["lp_holder"] = Figure.address("Contract holding liquidity", contract, source)
        where = "{lp_holder}" if contract else "them"
        find(f"Tick cannot tell who can withdraw from {where}.", "lp_unknown", Confidence.POSSIBLE)
    elif custody.unlocking and custody.unlocking + largest > _MOST:
        find("A lock ends within days.", "lp_locked_until")
    elif shares:
        account.say(shares, figures)
    if max(largest, in_contracts) <= _MOST < largest + in_contracts + custody.unread and not pinned:
        unread = next((pool.stakes_unread for pool in pools if pool.stakes_unread), None)
        account.gap = account.gap or unread or _CUSTODY_UNREAD


def _tell_trap(account: CheckBuilder, pool: PoolDepth, source: Source) -> None:
    account.say(
        "Avoid the pool {trap_pool}, which keeps {trap_pool_fee} of each swap; anyone can open "
        "such a pool, and it is not counted.",
        {
            "trap_pool_fee": Figure.percent("Fee of the pool to avoid", pool.fee or 0, source),
            "trap_pool": Figure.address("Pool to avoid", pool.address, source),
        },
        Severity.INFO,
    )
