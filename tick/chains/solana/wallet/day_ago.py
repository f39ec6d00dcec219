"""A pool's price a day ago, from the balances that its last transaction before then left."""

from fractions import Fraction
from typing import Any

from tick.chains.solana.addresses import WRAPPED_SOL
from tick.chains.solana.history.scanner import TransactionScanner
from tick.chains.solana.history.transaction import ParsedTransaction
from tick.chains.solana.rpc.history import SIGNATURES_PER_PAGE, TransactionClient
from tick.chains.solana.rpc.node import NotOfferedError
from tick.chains.solana.rpc.transaction import RawTransaction
from tick.chains.solana.token_accounts import read_token_account
from tick.chains.solana.token_context import TokenContext
from tick.chains.solana.venues.pool import Pool

_DAY = 86_400
_MOST_PAGES = 2


async def growth_in_pool(context: TokenContext, pool: Pool) -> Fraction | None:
    """In its quote asset. None for a younger pool, and one whose balances do not give its price."""
    vault, purse = pool.token.vault, pool.quote.vault or pool.address
    if not (pool.formula and vault and (pool.quote.vault or pool.quote.mint == WRAPPED_SOL)):
        return None
    row, has_any = await _last_before(context, vault, (await context.subject()).now - _DAY)
    if not has_any:
        is_whole = not await context.sources.client(TransactionScanner).drops_old_blocks()
        return Fraction(1) if is_whole else None
    if row is None:
        return None
    then = ParsedTransaction(RawTransaction.model_validate(row))
    accounts = (await context.rpc.accounts([vault, purse])).found
    changes = []
    for key in (vault, purse):
        if key not in then.keys or key not in accounts:
            return None
        if held := read_token_account(accounts[key]):
            changes.append(then.holdings[key].after - held.amount if key in then.holdings else None)
        else:
            lamports = then.raw.meta.post_balances[then.keys.index(key)]
            changes.append(lamports - accounts[key].lamports)
    tokens, money = changes
    if tokens is None or money is None:
        return None
    old = pool.formula.moved(tokens, money)
    return pool.price / Fraction(old.quote, old.token) if min(old.quote, old.token) > 0 else None


async def _last_before(context: TokenContext, vault: str, start: int) -> tuple[Any, bool]:
    """The transaction, if it can be reached, and whether the pool has any at all."""
    calls = context.sources.client(TransactionClient)
    try:
        older = await calls.page(vault, "desc", 1, None, {"blockTime": {"lte": start}})
        if older.data:
            return older.data[0], True
        return None, bool((await calls.page(vault, "desc", 1, None, {})).data)
    except NotOfferedError:
        before = None
    for _ in range(_MOST_PAGES):
        rows = await calls.signatures(vault, before)
        for row in rows:
            if row.err is None and row.block_time is not None and row.block_time <= start:
                return await calls.transaction(row.signature), True
        if len(rows) < SIGNATURES_PER_PAGE:
            return None, bool(rows or before)
        before = rows[-1].signature
    return None, True
