"""How deep the pools are, and who can withdraw them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from tick.checks.lp_custody import SHORT_LOCK, CustodyShares
from tick.checks.thresholds import THIN_LIQUIDITY_USD
from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import Figure, Source
from tick.domain.liquidity import TRAP_FEE, Custody, Liquidity, PoolDepth
from tick.domain.unread import Unread

_MOST = 50
_DUST_USD = Decimal(100)
# A withdrawal that left over a tenth of its size in the pools did not end the market.
_REMOVED_TO_LEFT = 10

LIQUIDITY = CheckKind(
    "liquidity",
    "liquidity",
    "The dollar depth of the token's pools together, and whether that liquidity is burned, locked "
    "until a date, held by a launch curve, withdrawable, or in an unknown contract. Caution under "
    f"${THIN_LIQUIDITY_USD:,}, or when over {_MOST}% can be withdrawn by one wallet, sits in "
    f"unknown contracts or comes unlocked within {SHORT_LOCK.days} days. High when liquidity has "
    "been removed and next to none is left. Unknown when no pool is found, or when what was not "
    f"read could change the result. A pool with a fee of {TRAP_FEE}% or more is not counted and is "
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
_CUSTODIES = {
    Custody.BURNED: ("lp_burned", "Liquidity burned", "is burned"),
    Custody.CURVE: ("lp_on_curve", "Liquidity on the curve", "is held by the launch curve"),
    Custody.LOCKED: ("lp_locked", "Liquidity locked", "is locked"),
    Custody.WITHDRAWABLE: ("lp_withdrawable", "Liquidity withdrawable", "can be withdrawn"),
    Custody.UNKNOWN_CONTRACT: (
        "lp_unknown",
        "Liquidity in unknown contracts",
        "is in unknown contracts",
    ),
}


@dataclass
class _Account:
    """What there is to say, and what it adds up to."""

    source: Source
    sentences: list[str] = field(default_factory=list)
    figures: dict[str, Figure] = field(default_factory=dict)
    findings: list[tuple[Severity, Confidence]] = field(default_factory=list)
    gap: Unread | None = None

    def say(self, sentence: str, **figures: Figure) -> None:
        self.sentences.append(sentence)
        self.figures |= figures

    def find(self, severity: Severity, key: str, *, proven: bool = True) -> None:
        self.findings.append((severity, Confidence.PROVEN if proven else Confidence.POSSIBLE))
        self.figures[key] = self.figures[key].flagged(severity is not Severity.INFO)

    def check(self) -> Check:
        template = " ".join(self.sentences)
        worst = max(
            self.findings,
            key=lambda each: (each[0].rank, each[1] is Confidence.PROVEN),
            default=None,
        )
        if self.gap and (worst is None or worst[0] is Severity.INFO):
            return LIQUIDITY.unknown(self.gap, template, self.figures)
        if worst is None:
            return LIQUIDITY.clear(template, self.figures)
        return LIQUIDITY.found(*worst, template, self.figures)


def check_liquidity(liquidity: Liquidity | Unread, *, pinned: bool) -> Check:
    if isinstance(liquidity, Unread):
        return LIQUIDITY.unknown(liquidity)
    account = _Account(liquidity.source, gap=liquidity.unread)
    real = [pool for pool in liquidity.pools if not pool.is_trap]
    live = [pool for pool in real if _on_curve(pool) or (pool.usd != 0 and not pool.removed)]
    if not pinned and (removed := _removed_market(real)):
        _tell_removal(account, removed, real)
    elif live:
        _tell_depth(account, live)
        _tell_custody(account, live, pinned=pinned)
    else:
        venues = Figure.words("Venues read", ", ".join(liquidity.venues) or "none")
        account.say("Venues read: {liquidity_venues}.", liquidity_venues=venues)
        account.gap = account.gap or _NO_POOL
    _tell_traps(account, [pool for pool in liquidity.pools if pool.is_trap and pool.usd != 0])
    return account.check()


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
    allowed = max(_DUST_USD, (removed.removed_usd or Decimal(0)) / _REMOVED_TO_LEFT)
    return removed if _total_usd(pools) < min(allowed, Decimal(THIN_LIQUIDITY_USD)) else None


def _tell_removal(account: _Account, removed: PoolDepth, pools: Sequence[PoolDepth]) -> None:
    source = account.source
    account.say(
        "The liquidity of its pool on {removed_venue} has been removed; {liquidity_usd} is left.",
        liquidity_usd=Figure.usd("Liquidity", _total_usd(pools), source),
        removed_venue=Figure.words("Venue of the emptied pool", removed.venue, source),
        removed_pool=Figure.address("Emptied pool", removed.address, source),
    )
    if removed.removed_usd:
        taken = Figure.usd("Liquidity removed", removed.removed_usd, source)
        account.say("About {liquidity_removed} was taken out.", liquidity_removed=taken)
    if account.gap:
        account.say("Not every venue could be read, so it may have moved to another pool.")
    severity = Severity.CAUTION if account.gap else Severity.HIGH
    account.find(severity, "liquidity_usd", proven=not account.gap)


def _tell_depth(account: _Account, pools: Sequence[PoolDepth]) -> None:
    venue = Figure.words("Venue of the best pool", pools[0].venue, account.source)
    total = _total_usd(pools)
    thin = total < THIN_LIQUIDITY_USD
    if thin and any(pool.usd is None for pool in pools):
        account.say("Its best pool is on {liquidity_venue}.", liquidity_venue=venue)
        account.gap = account.gap or _UNPRICED
        return
    where = "on" if len(pools) == 1 else "with the best pool on"
    account.say(
        f"Liquidity is {'only ' if thin else ''}{{liquidity_usd}}, {where} {{liquidity_venue}}.",
        liquidity_usd=Figure.usd("Liquidity", total, account.source),
        liquidity_venue=venue,
    )
    if thin:
        account.find(Severity.CAUTION, "liquidity_usd", proven=not account.gap)
        if account.gap:
            account.say("Not every venue could be read, so there may be more.")


def _tell_custody(account: _Account, pools: Sequence[PoolDepth], *, pinned: bool) -> None:
    custody = CustodyShares.of(pools, account.source.time)
    _tell_shares(account, custody)
    severity, source = Severity.INFO if pinned else Severity.CAUTION, account.source
    wallet, largest = max(custody.by_wallet.items(), key=lambda each: each[1], default=("", 0))
    in_contracts = custody.shares[Custody.UNKNOWN_CONTRACT]
    if largest > _MOST:
        account.say(
            "One wallet, {lp_holder}, can withdraw {lp_largest} at any time.",
            lp_largest=Figure.percent("Liquidity one wallet can withdraw", largest, source),
            lp_holder=Figure.address("Largest liquidity holder", wallet, source),
        )
        account.find(severity, "lp_largest")
    elif in_contracts > _MOST:
        if contract := max(custody.by_contract, key=custody.by_contract.__getitem__, default=None):
            holder = Figure.address("Contract holding liquidity", contract, source)
            account.say("Tick cannot tell who can withdraw from {lp_holder}.", lp_holder=holder)
        account.find(severity, "lp_unknown", proven=False)
    elif custody.unlocking and custody.unlocking + largest > _MOST:
        account.say("The lock ends within days.")
        account.find(severity, "lp_locked_until")
    elif largest + in_contracts + custody.unread > _MOST and not pinned:
        unread = next((pool.stakes_unread for pool in pools if pool.stakes_unread), None)
        account.gap = account.gap or unread or _CUSTODY_UNREAD
    elif custody.shares[Custody.WITHDRAWABLE] > _MOST and not pinned:
        account.say("No single wallet can withdraw most of it.")


def _tell_shares(account: _Account, custody: CustodyShares) -> None:
    clauses, figures = [], {}
    for kind, exact in sorted(custody.shares.items(), key=lambda each: -each[1]):
        key, label, words = _CUSTODIES[kind]
        # Every v2 pool burns a speck of its first LP tokens, which is not worth a clause.
        if share := round(exact, 4):
            figures[key] = Figure.percent(label, share, account.source)
            if kind is Custody.LOCKED and custody.lock_end:
                figures["lp_locked_until"] = Figure.time(
                    "Lock end", custody.lock_end, account.source
                )
                words += " until {lp_locked_until}"
            elif kind is Custody.LOCKED:
                words += " for good"
            clauses.append(f"{{{key}}} {words}")
    if clauses:
        account.say(f"Of the liquidity, {' and '.join(clauses)}.", **figures)


def _tell_traps(account: _Account, traps: Sequence[PoolDepth]) -> None:
    if worst := max(traps, key=lambda pool: pool.fee or 0, default=None):
        account.say(
            "Avoid the pool {trap_pool}, which keeps {trap_pool_fee} of each swap; anyone can open "
            "such a pool, and it is not counted.",
            trap_pool_fee=Figure.percent(
                "Fee of the pool to avoid", worst.fee or 0, account.source
            ),
            trap_pool=Figure.address("Pool to avoid", worst.address, account.source),
        )
        account.find(Severity.INFO, "trap_pool_fee")
