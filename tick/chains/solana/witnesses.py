"""What real holders and real sales show of whether a mint can be sold."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from tick.chains.solana import holdings
from tick.chains.solana.balances import usual_accounts
from tick.chains.solana.conditions import starts_frozen
from tick.chains.solana.extensions import Extension
from tick.chains.solana.history.token_past import TokenPast
from tick.chains.solana.holdings import Holdings
from tick.chains.solana.look import SLOW_READ_SECONDS, Look, attempt
from tick.chains.solana.market import Valued, ranked_pools
from tick.chains.solana.owners import evident_kind
from tick.chains.solana.round_trip import trial_spend
from tick.chains.solana.token_accounts import Mint, TokenAccount
from tick.chains.solana.transfers import can_transfer
from tick.chains.traders import Traders, independent_traders
from tick.domain.figure import Source
from tick.domain.holders import HolderKind
from tick.domain.sale import HoldersTried, RecentSales
from tick.domain.unread import Unread

# A mint with no hook or freeze treats all holders alike, so few need trying.
_PLAIN_SAMPLE, _SELECTIVE_SAMPLE = 3, 6
_RECENT_BUYERS = 20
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
    """Why no transfer was simulated, where only frozen accounts were counted."""


async def read_witnesses(look: Look, past: TokenPast) -> Witnesses:
    """The slower reads of the history are waited for only where they can change the result."""
    mint, top = await look.mint(), await attempt(holdings.largest(look))
    look.notes.add(_METHOD)
    if not isinstance(top, Unread) and not _is_selective(mint, top.accounts):
        tried = await _simulate(look, _spread(_wallets(top.accounts), _PLAIN_SAMPLE), top.accounts)
        if isinstance(tried, HoldersTried) and tried.tried and not tried.failed:
            return Witnesses(tried)
        return Witnesses(tried, _sales(await _traders(past)))
    traders, listed = await asyncio.gather(_traders(past), attempt(holdings.census(look)))
    return await _try_selective(look, top, listed, traders)


def _is_selective(mint: Mint, accounts: Holdings) -> bool:
    return bool(
        mint.freeze_authority
        or starts_frozen(mint.extensions)
        or mint.extensions.field(Extension.TRANSFER_HOOK, "program")
        or any(holding.frozen for holding in accounts.values())
    )


async def _traders(past: TokenPast) -> Traders | Unread:
    launch, history = await asyncio.gather(
        attempt(past.launch(), SLOW_READ_SECONDS), attempt(past.history(), SLOW_READ_SECONDS)
    )
    if isinstance(history, Unread):
        return history
    return independent_traders(history, launch)


def _sales(traders: Traders | Unread) -> RecentSales | Unread:
    return traders if isinstance(traders, Unread) else traders.sales


async def _try_selective(
    look: Look, top: holdings.Largest | Unread, listed: Holdings | Unread, traders: Traders | Unread
) -> Witnesses:
    sales = _sales(traders)
    if isinstance(sales, Unread):
        look.notes.add(_DEV_UNKNOWN)
    buyers = () if isinstance(traders, Unread) else traders.buyers[:_RECENT_BUYERS]
    insiders = () if isinstance(traders, Unread) else traders.insiders
    bought = await attempt(usual_accounts(look, buyers))
    reads = (top if isinstance(top, Unread) else top.accounts, bought, listed)
    groups = [{} if isinstance(read, Unread) else read for read in reads]
    large, recent, everyone = (_wallets(group, insiders) for group in groups)
    if isinstance(top, Unread) and not recent:
        return Witnesses(top, sales)
    sample = _spread(_thawed(recent), _SELECTIVE_SAMPLE // 2)
    owners = {holding.owner for holding in sample.values()}
    sample |= _spread(_wallets(_thawed(large or everyone), owners), _SELECTIVE_SAMPLE - len(sample))
    tried = await _simulate(look, sample, groups[0] | groups[1])
    source = (await look.snapshot()).source
    # Counted apart, so that dust sent to many wallets cannot dilute a freeze of the real buyers.
    counts = [tried, *(_frozen(source, group) for group in (large, recent, everyone))]
    failures = [each for each in counts if isinstance(each, HoldersTried) and each.failed]
    if not failures:
        return Witnesses(tried, sales)
    worst = max(failures, key=lambda each: (each.failed > 1, Fraction(each.failed, each.tried)))
    return Witnesses(worst, sales, tried if isinstance(tried, Unread) else None)


def _wallets(accounts: Holdings, insiders: Iterable[str] = ()) -> Holdings:
    """One account for each wallet that holds some: its first, which is its largest."""
    skipped, chosen = set(insiders), {}
    for address, holding in accounts.items():
        is_wallet = holding.amount and evident_kind(holding.owner) is HolderKind.WALLET
        if is_wallet and holding.owner not in skipped:
            skipped.add(holding.owner)
            chosen[address] = holding
    return chosen


def _thawed(accounts: Holdings) -> Holdings:
    return {address: holding for address, holding in accounts.items() if not holding.frozen}


def _spread(accounts: Holdings, count: int) -> Holdings:
    """From the first to the last, since the largest holders may all be the dev's."""
    keys = list(accounts)
    picks = [keys[(len(keys) - 1) * step // (count - 1)] for step in range(count)] if keys else []
    return {key: accounts[key] for key in picks}


def _frozen(source: Source, wallets: Holdings) -> HoldersTried:
    frozen = [holding.owner for holding in wallets.values() if holding.frozen]
    example = next(iter(frozen), None)
    return HoldersTried(source, len(wallets), len(frozen), len(frozen), example, True)


async def _simulate(look: Look, sample: Holdings, known: Holdings) -> HoldersTried | Unread:
    ranked = await attempt(ranked_pools(look))
    best = ranked[0] if ranked and not isinstance(ranked, Unread) else None
    outcomes = await asyncio.gather(
        *(attempt(_can_sell(look, best, *holder, known)) for holder in sample.items())
    )
    gaps = [outcome for outcome in outcomes if isinstance(outcome, Unread)]
    if gaps and len(gaps) == len(outcomes):
        return gaps[0]
    pairs = zip(sample.values(), outcomes, strict=True)
    failed = [holding.owner for holding, outcome in pairs if outcome is False]
    source, example = (await look.snapshot()).source, next(iter(failed), None)
    tried = len(outcomes) - len(gaps)
    return HoldersTried(source, tried, len(failed), 0, example, only_transfers=not failed)


async def _can_sell(
    look: Look, best: Valued | None, address: str, holding: TokenAccount, known: Holdings
) -> bool:
    amount = holding.amount
    if best and best.pool.price and (spend := trial_spend(best)):
        amount = min(amount, max(1, spend // best.pool.price))
    # In mayhem mode a curve's price is reset, and can promise more than the curve holds.
    if best and best.pool.formula and best.pool.formula.sell(amount) is None:
        return False
    # A hook may refuse only transfers to the pool.
    vault = best.pool.token.vault if best else None
    others = (key for key in _thawed(known) if key != address)
    return await can_transfer(look, address, holding.owner, vault or next(others, address), amount)
