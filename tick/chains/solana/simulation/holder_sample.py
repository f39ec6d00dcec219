"""Picks real holders, and tries a sale as each of them."""

import asyncio
from collections.abc import Iterable

from tick.chains.solana.extensions import Extension
from tick.chains.solana.holdings import Holdings
from tick.chains.solana.market import Valued, ranked_pools
from tick.chains.solana.owners import evident_kind
from tick.chains.solana.simulation.round_trip import trial_spend
from tick.chains.solana.simulation.transfers import Move, can_transfer
from tick.chains.solana.token_accounts import TokenAccount
from tick.chains.solana.token_context import TokenContext, attempt
from tick.chains.spread import spread
from tick.domain.figure import Source
from tick.domain.holders import HolderKind
from tick.domain.sale import HoldersTried
from tick.domain.unread import Unread, UnreadableError
from tick.sources.errors import UpstreamError
from tick.sources.jsonrpc import RpcError


def wallets(accounts: Holdings, insiders: Iterable[str] = ()) -> Holdings:
    """One account for each wallet that holds some: its first, which is its largest."""
    skipped, chosen = set(insiders), {}
    for address, holding in accounts.items():
        is_wallet = holding.amount and evident_kind(holding.owner) is HolderKind.WALLET
        if is_wallet and holding.owner not in skipped:
            skipped.add(holding.owner)
            chosen[address] = holding
    return chosen


def thawed(accounts: Holdings) -> Holdings:
    return {address: holding for address, holding in accounts.items() if not holding.frozen}


def some_of(accounts: Holdings, count: int) -> Holdings:
    """From the first to the last, since the largest holders may all be the dev's."""
    return dict(spread(list(accounts.items()), count))


def count_frozen(source: Source, sample: Holdings) -> HoldersTried:
    frozen = [holding.owner for holding in sample.values() if holding.frozen]
    example = next(iter(frozen), None)
    return HoldersTried(source, len(sample), len(frozen), len(frozen), example, True)


async def try_holders(
    context: TokenContext, sample: Holdings, known: Holdings
) -> HoldersTried | Unread:
    ranked = await attempt(ranked_pools(context))
    best = ranked[0] if ranked and not isinstance(ranked, Unread) else None
    outcomes = await _outcomes(context, [_sale(best, *holder, known) for holder in sample.items()])
    gaps = [outcome for outcome in outcomes if isinstance(outcome, Unread)]
    if gaps and len(gaps) == len(outcomes):
        return gaps[0]
    pairs = zip(sample.values(), outcomes, strict=True)
    failed = [holding.owner for holding, outcome in pairs if outcome is False]
    source, example = (await context.snapshot()).source, next(iter(failed), None)
    tried = len(outcomes) - len(gaps)
    return HoldersTried(source, tried, len(failed), 0, example, only_transfers=not failed)


async def _outcomes(context: TokenContext, sales: list[Move | None]) -> list[bool | Unread]:
    """Without a hook one transfer cannot help another, so all pass if they pass together."""
    moves = [move for move in sales if move]
    hook = (await context.mint()).extensions.field(Extension.TRANSFER_HOOK, "program")
    if len(moves) > 1 and not hook and (outcome := await _together(context, moves)):
        return [outcome if move else False for move in sales]
    alone = iter(await asyncio.gather(*(attempt(can_transfer(context, move)) for move in moves)))
    return [next(alone) if move else False for move in sales]


async def _together(context: TokenContext, moves: list[Move]) -> bool | Unread:
    """False sends each to be tried alone. A node that is down would only use up the deadline."""
    try:
        return await can_transfer(context, *moves)
    except UnreadableError as error:
        is_down = isinstance(error, UpstreamError) and not isinstance(error, RpcError)
        return error.unread if is_down else False


def _sale(best: Valued | None, address: str, holding: TokenAccount, known: Holdings) -> Move | None:
    """None if the pool could not take it or pay for it."""
    amount = holding.amount
    if best and best.pool.price and (spend := trial_spend(best)):
        amount = min(amount, max(1, spend // best.pool.price))
    # In mayhem mode a curve's price is reset, and can promise more than the curve holds.
    if best and best.pool.formula and best.pool.formula.sell(amount) is None:
        return None
    # A hook may refuse only transfers to the pool.
    vault = best.pool.token.vault if best else None
    if vault in known and known[vault].frozen:
        return None
    others = (key for key in thawed(known) if key != address)
    return Move(address, holding.owner, vault or next(others, address), amount)
