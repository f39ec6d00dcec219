"""A mint's token accounts: the largest from any node and the rest from Helius's index, or all
from a scan where the node ranks none."""

import asyncio
import heapq
import struct
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from solders.pubkey import Pubkey

from tick.chains.shared_reads import once
from tick.chains.solana.addresses import TOKEN_PROGRAM, key_bytes
from tick.chains.solana.owners import accounts_behind
from tick.chains.solana.rpc.client import LARGEST_LISTED, ROWS_PER_PAGE, Account, IndexedAccount
from tick.chains.solana.rpc.node import NEEDS_HELIUS, NotOfferedError
from tick.chains.solana.token_accounts import (
    MULTISIG_SIZE,
    TOKEN_ACCOUNT_SIZE,
    TokenAccount,
    read_token_account,
)
from tick.chains.solana.token_context import SLOW_READ_SECONDS, TokenContext, attempt
from tick.chains.solana.venues.pump_curve import curve_address
from tick.domain.unread import Unread, UnreadableError
from tick.sources.jsonrpc import NODE, RpcError
from tick.sources.limiter import Priority
from tick.sources.transport import misshapen

Holdings = dict[str, TokenAccount]
"""By the token account's address."""

# The free plan serves two pages a second.
_MOST_PAGES = 4
_LATEST_TRANSACTIONS = 4
# A token account's owner, amount and state. A popular token has hundreds of thousands.
_SCANNED_PART, _SCANNED = range(32, 109), struct.Struct("<32sQ36xB")
_UNINITIALIZED, _FROZEN = 0, 2
_NOT_LISTED = f"{NODE} does not list a token's holders"


@dataclass(frozen=True)
class Largest:
    accounts: Holdings
    """Largest first."""
    complete: bool
    """Not even an empty account is left out."""
    everyone: Holdings | None = None
    """All its accounts, empty ones too, where they were read to find the largest."""


def by_owner(holdings: Iterable[TokenAccount]) -> Counter[str]:
    balances: Counter[str] = Counter()
    for holding in holdings:
        balances[holding.owner] += holding.amount
    return +balances


def total(holdings: Holdings) -> int:
    return sum(holding.amount for holding in holdings.values())


def decode_holdings(accounts: dict[str, Account], mint: str) -> Holdings:
    decoded = {address: read_token_account(account) for address, account in accounts.items()}
    return {address: each for address, each in decoded.items() if each and each.mint == mint}


async def read_largest(
    context: TokenContext, mint: str, priority: Priority = Priority.VERDICT
) -> Largest:
    rpc = context.rpc
    try:
        listed = await rpc.largest_accounts(mint, priority)
    except NotOfferedError:
        return await _by_scan(context if mint == context.address else context.at(mint), priority)
    except RpcError as error:
        if "too many accounts" not in error.said.lower():
            raise
        raise UnreadableError(
            f"the token has more holders than {NODE} will rank", "Check them in an explorer."
        ) from None
    found = (await rpc.accounts(listed)).found if listed else {}
    ranked = sorted(decode_holdings(found, mint).items(), key=lambda each: -each[1].amount)
    return Largest(dict(ranked), complete=len(listed) < LARGEST_LISTED)


async def _by_scan(context: TokenContext, priority: Priority) -> Largest:
    """Solana's public endpoint ranks no holders, but has an index of accounts by mint."""
    mint, program = context.address, (await context.mint()).program
    if context.chain.pinned_asset(mint) or mint in context.chain.quote_assets:
        # Their millions of accounts would use up the endpoint's allowance of data.
        raise UnreadableError(_NOT_LISTED, NEEDS_HELIUS)
    size = TOKEN_ACCOUNT_SIZE if program == TOKEN_PROGRAM else None
    try:
        scan = await context.rpc.scan(
            program, {0: key_bytes(mint)}, _SCANNED_PART, size=size, priority=priority
        )
    except UnreadableError as error:
        raise UnreadableError(_NOT_LISTED, NEEDS_HELIUS) from error
    if scan.unread:
        raise UnreadableError(_NOT_LISTED, NEEDS_HELIUS)
    everyone = await asyncio.to_thread(_scanned, mint, scan.found)
    top = heapq.nlargest(LARGEST_LISTED, everyone.items(), key=lambda each: each[1].amount)
    return Largest(dict(top), len(top) == len(everyone), everyone)


def _scanned(mint: str, accounts: dict[str, Account]) -> Holdings:
    if any(len(account.data) != _SCANNED.size for account in accounts.values()):
        raise misshapen(NODE)
    # A multisig's bytes can be chosen to begin like a token account's.
    real = ((address, each) for address, each in accounts.items() if each.space != MULTISIG_SIZE)
    rows = ((address, _SCANNED.unpack(account.data)) for address, account in real)
    return {
        address: TokenAccount(mint, str(Pubkey(owner)), amount, 0, state == _FROZEN)
        for address, (owner, amount, state) in rows
        if state != _UNINITIALIZED
    }


@once
async def largest(context: TokenContext) -> Largest:
    return await read_largest(context, context.address)


@once
async def behind_largest(context: TokenContext) -> dict[str, Account]:
    owners = {holding.owner for holding in (await largest(context)).accounts.values()}
    return await accounts_behind(context.rpc, sorted(owners - {curve_address(context.address)}))


async def lately_used(context: TokenContext) -> Holdings:
    """The accounts in the token's latest transactions, for a node that ranks no holders."""
    addresses = [
        transaction.keys[balance.account_index]
        for transaction in await context.rpc.latest_transactions(
            context.address, _LATEST_TRANSACTIONS
        )
        for balance in transaction.meta.post_token_balances
        if balance.mint == context.address and balance.ui_token_amount.amount
    ]
    found = (await context.rpc.accounts(addresses)).found if addresses else {}
    return decode_holdings(found, context.address)


@once
async def census(context: TokenContext) -> Holdings:
    """The largest accounts, and all the others where that takes only a few pages."""
    top, supply = await largest(context), (await context.mint()).supply
    seen = top.accounts | (top.everyone or {})
    if top.complete or top.everyone or total(seen) >= supply:
        return seen
    if isinstance(await attempt(_add_pages(context, seen, supply), SLOW_READ_SECONDS), Unread):
        context.notes.add(
            "The smaller holders could not all be listed, which takes Helius's index."
        )
    return seen


async def with_empty_ones(context: TokenContext) -> Holdings | None:
    """All its accounts, or None where they are too many. A drained pool's vault may be empty."""
    if everyone := (await largest(context)).everyone:
        return everyone
    seen = dict(await census(context))
    if total(seen) < (await context.mint()).supply:
        return None
    for page in range(1, _MOST_PAGES + 1):
        rows = await context.rpc.indexed_accounts(context.address, page, empty_too=True)
        _add_rows(seen, context.address, rows)
        if len(rows) < ROWS_PER_PAGE:
            return seen
    return None


def _add_rows(seen: Holdings, mint: str, rows: list[IndexedAccount]) -> None:
    """The index may lag behind what the node has just said, so it replaces nothing."""
    for row in rows:
        seen.setdefault(row.address, TokenAccount(mint, row.owner, row.amount, 0, row.frozen))


async def _add_pages(context: TokenContext, seen: Holdings, supply: int) -> None:
    left = supply - total(seen)
    for page in range(1, _MOST_PAGES + 1):
        rows = await context.rpc.indexed_accounts(context.address, page)
        _add_rows(seen, context.address, rows)
        missing = supply - total(seen)
        too_slow = (left - missing) * (_MOST_PAGES + 1) < left * page
        if len(rows) < ROWS_PER_PAGE or missing <= 0 or too_slow:
            return
