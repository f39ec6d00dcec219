"""What real holders and real sales show of whether a mint can be sold."""

import asyncio
from dataclasses import dataclass
from fractions import Fraction

from tick.chains.solana import holdings
from tick.chains.solana.balances import usual_accounts
from tick.chains.solana.conditions import starts_frozen
from tick.chains.solana.extensions import Extension
from tick.chains.solana.history.token_history import TokenPast
from tick.chains.solana.holdings import Holdings
from tick.chains.solana.simulation.holder_sample import (
    count_frozen,
    some_of,
    thawed,
    try_holders,
    wallets,
)
from tick.chains.solana.token_accounts import Mint
from tick.chains.solana.token_context import SLOW_READ_SECONDS, TokenContext, attempt
from tick.chains.traders import Traders, independent_traders
from tick.domain.sale import HoldersTried, RecentSales
from tick.domain.unread import Unread

# A mint with no hook or freeze treats all holders alike, so few need trying.
_PLAIN_SAMPLE, _SELECTIVE_SAMPLE = 3, 6
_RECENT_BUYERS = 20
_LATEST_SECONDS = 5
_METHOD = (
    "No swap was run: a sale's token transfer was simulated as real holders, and the listed "
    "holders' accounts were checked for a freeze."
)
_DEV_UNKNOWN = "The launch could not be read in time, so the holders tried may include the dev."


@dataclass(frozen=True)
class Witnesses:
    holders: HoldersTried | Unread
    recent_sales: RecentSales | Unread | None = None
    gap: Unread | None = None
    """Why a few blocked holders may stand for more."""


async def read_witnesses(context: TokenContext, past: TokenPast) -> Witnesses:
    """The slower reads of the history are waited for only where they can change the result."""
    mint = await context.mint()
    context.notes.add(_METHOD)
    if _is_selective(mint):
        known, traders = await asyncio.gather(_known_accounts(context), _traders(context, past))
        return await _try_selective(context, past, known, traders)
    known = await _known_accounts(context)
    # A freeze outlasts the authority that made it.
    if isinstance(known, Unread) or any(holding.frozen for holding in known.values()):
        return await _try_selective(context, past, known, await _traders(context, past))
    tried = await try_holders(context, some_of(wallets(known), _PLAIN_SAMPLE), known)
    if isinstance(tried, HoldersTried) and tried.tried and not tried.failed:
        return Witnesses(tried)
    return Witnesses(tried, _sales(await _traders(context, past)))


async def _known_accounts(context: TokenContext) -> Holdings | Unread:
    top = await attempt(holdings.largest(context))
    if not isinstance(top, Unread):
        return top.accounts
    latest = await attempt(holdings.lately_used(context), _LATEST_SECONDS)
    return top if isinstance(latest, Unread) or not wallets(latest) else latest


def _is_selective(mint: Mint) -> bool:
    return bool(mint.freeze_authority) or _may_favour(mint)


def _may_favour(mint: Mint) -> bool:
    """The dev's wallets may be the only ones that can transfer, with nobody frozen yet."""
    hook = mint.extensions.field(Extension.TRANSFER_HOOK, "program")
    return bool(hook) or starts_frozen(mint.extensions)


async def _traders(context: TokenContext, past: TokenPast) -> Traders | Unread:
    launch, history = await asyncio.gather(
        attempt(past.launch(), SLOW_READ_SECONDS), attempt(past.history(), SLOW_READ_SECONDS)
    )
    if isinstance(history, Unread):
        return history
    dev = launch if isinstance(launch, Unread) else [launch.deployer]
    return independent_traders(history, dev, (await context.subject()).now)


def _sales(traders: Traders | Unread) -> RecentSales | Unread:
    return traders if isinstance(traders, Unread) else traders.sales


async def _try_selective(
    context: TokenContext, past: TokenPast, known: Holdings | Unread, traders: Traders | Unread
) -> Witnesses:
    sales, source = _sales(traders), (await context.snapshot()).source
    if isinstance(sales, Unread):
        context.notes.add(_DEV_UNKNOWN)
    buyers = () if isinstance(traders, Unread) else traders.buyers[:_RECENT_BUYERS]
    insiders = () if isinstance(traders, Unread) else traders.insiders
    reads = await asyncio.gather(
        attempt(usual_accounts(context, buyers)), attempt(holdings.census(context))
    )
    groups = [{} if isinstance(read, Unread) else read for read in (known, *reads)]
    large, recent, everyone = (wallets(group, insiders) for group in groups)
    if isinstance(known, Unread) and not recent:
        return Witnesses(known, sales)
    strangers = _sample(recent, large or everyone)
    tried = await try_holders(context, strangers or _sample({}, groups[0]), groups[0] | groups[1])
    passed = isinstance(tried, HoldersTried) and not tried.failed
    if passed and not strangers and _may_favour(await context.mint()):
        tried = HoldersTried(source, 0, 0)
    # Counted apart, so that dust sent to many wallets cannot dilute a freeze of the real buyers.
    samples = (large, recent, everyone, wallets(groups[0]))
    counts = [tried, *(count_frozen(source, sample) for sample in samples)]
    failures = [each for each in counts if isinstance(each, HoldersTried) and each.failed]
    if not failures:
        return Witnesses(tried, sales)
    worst = max(failures, key=lambda each: (each.failed > 1, Fraction(each.failed, each.tried)))
    gap = tried if isinstance(tried, Unread) else await _why_buyers_unknown(context, past, traders)
    return Witnesses(worst, sales, gap)


async def _why_buyers_unknown(
    context: TokenContext, past: TokenPast, traders: Traders | Unread
) -> Unread | None:
    """Without the buyers, a few blocked holders among the dev's many wallets look like bots."""
    if context.chain.pinned_asset(context.address):
        return None
    return traders if isinstance(traders, Unread) else (await past.history()).unread


def _sample(recent: Holdings, large: Holdings) -> Holdings:
    sample = some_of(thawed(recent), _SELECTIVE_SAMPLE // 2)
    others = wallets(thawed(large), {holding.owner for holding in sample.values()})
    return sample | some_of(others, _SELECTIVE_SAMPLE - len(sample))
