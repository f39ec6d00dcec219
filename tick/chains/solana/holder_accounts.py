"""Lists a mint's token accounts, and reads given owners' balances.

Any node lists the largest accounts, and Helius's index lists the rest. Where the node ranks no
holders, a scan of the token program lists them all.
"""

import asyncio
import heapq
import struct
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from solders.pubkey import Pubkey

from tick.chains.shared_reads import once
from tick.chains.solana.addresses import TOKEN_PROGRAM, associated_account, key_bytes
from tick.chains.solana.extensions import Extension
from tick.chains.solana.owners import read_owner_accounts
from tick.chains.solana.rpc.client import LARGEST_LISTED, ROWS_PER_PAGE, AccountInfo, IndexedAccount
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
from tick.sources.transport import malformed_reply

TokenAccounts = dict[str, TokenAccount]
"""Token accounts by their address."""

# The free plan serves two pages a second.
_MAX_PAGES = 4
_LATEST_TRANSACTIONS = 4
# A scan reads only the owner, amount and state, as a popular token has very many accounts.
_SCANNED_PART, _SCANNED = range(32, 109), struct.Struct("<32sQ36xB")
_UNINITIALIZED, _FROZEN = 0, 2
_NOT_LISTED = f"{NODE} does not list a token's holders"

_MAX_SEARCHED = 10
_ASSOCIATED_ONLY = (
    "Named wallets' balances come from their usual token accounts and from the listed ones, so "
    "tokens that one keeps in a further small account may be missed."
)


@dataclass(frozen=True)
class LargestAccounts:
    accounts: TokenAccounts
    """The accounts, largest first."""
    complete: bool
    """True if the mint has no other account, not even an empty one."""
    scanned: TokenAccounts | None = None
    """All the mint's accounts, including empty ones, if a scan read them to find the largest."""


def by_owner(holdings: Iterable[TokenAccount]) -> Counter[str]:
    balances: Counter[str] = Counter()
    for holding in holdings:
        balances[holding.owner] += holding.amount
    return +balances


def total(holdings: TokenAccounts) -> int:
    return sum(holding.amount for holding in holdings.values())


def decode_holdings(accounts: dict[str, AccountInfo], mint: str) -> TokenAccounts:
    decoded = {address: read_token_account(account) for address, account in accounts.items()}
    return {address: each for address, each in decoded.items() if each and each.mint == mint}


async def read_largest(
    context: TokenContext, mint: str, priority: Priority = Priority.VERDICT
) -> LargestAccounts:
    rpc = context.rpc
    try:
        listed = await rpc.largest_accounts(mint, priority)
    except NotOfferedError:
        return await _by_scan(context if mint == context.address else context.at(mint), priority)
    except RpcError as error:
        if "too many accounts" not in error.message.lower():
            raise
        raise UnreadableError(
            f"the token has more holders than {NODE} will rank", "Check them in an explorer."
        ) from None
    found = (await rpc.accounts(listed)).found if listed else {}
    ranked = sorted(decode_holdings(found, mint).items(), key=lambda each: -each[1].amount)
    return LargestAccounts(dict(ranked), complete=len(listed) < LARGEST_LISTED)


async def _by_scan(context: TokenContext, priority: Priority) -> LargestAccounts:
    """Find the largest accounts by scanning the token program.

    Solana's public endpoint ranks no holders, but has an index of accounts by mint.
    """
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
    scanned = await asyncio.to_thread(_decode_scanned, mint, scan.found)
    top = heapq.nlargest(LARGEST_LISTED, scanned.items(), key=lambda each: each[1].amount)
    return LargestAccounts(dict(top), len(top) == len(scanned), scanned)


def _decode_scanned(mint: str, accounts: dict[str, AccountInfo]) -> TokenAccounts:
    if any(len(account.data) != _SCANNED.size for account in accounts.values()):
        raise malformed_reply(NODE)
    # A multisig's bytes can be chosen to begin like a token account's.
    real = ((address, each) for address, each in accounts.items() if each.space != MULTISIG_SIZE)
    rows = ((address, _SCANNED.unpack(account.data)) for address, account in real)
    return {
        address: TokenAccount(mint, str(Pubkey(owner)), amount, 0, state == _FROZEN)
        for address, (owner, amount, state) in rows
        if state != _UNINITIALIZED
    }


@once
async def largest_accounts(context: TokenContext) -> LargestAccounts:
    return await read_largest(context, context.address)


@once
async def largest_owner_accounts(context: TokenContext) -> dict[str, AccountInfo]:
    """Read the accounts of the largest holders that may be pools, lockers or other programs."""
    owners = {holding.owner for holding in (await largest_accounts(context)).accounts.values()}
    return await read_owner_accounts(context.rpc, sorted(owners - {curve_address(context.address)}))


async def recently_used_accounts(context: TokenContext) -> TokenAccounts:
    """Read the token accounts in the mint's latest transactions, for a node that ranks none."""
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
async def listed_accounts(context: TokenContext) -> TokenAccounts:
    """List the largest accounts, and the others too if that takes only a few pages."""
    top, supply = await largest_accounts(context), (await context.mint()).supply
    seen = top.accounts | (top.scanned or {})
    if top.complete or top.scanned or total(seen) >= supply:
        return seen
    if isinstance(await attempt(_add_pages(context, seen, supply), SLOW_READ_SECONDS), Unread):
        context.notes.add(
            "The smaller holders could not all be listed, which takes Helius's index."
        )
    return seen


async def all_accounts(context: TokenContext) -> TokenAccounts | None:
    """List all the mint's accounts, or return None if there are too many.

    Empty ones are included, because a drained pool's vault may be empty.
    """
    if scanned := (await largest_accounts(context)).scanned:
        return scanned
    seen = dict(await listed_accounts(context))
    if total(seen) < (await context.mint()).supply:
        return None
    for page in range(1, _MAX_PAGES + 1):
        rows = await context.rpc.indexed_accounts(context.address, page, empty_too=True)
        _add_rows(seen, context.address, rows)
        if len(rows) < ROWS_PER_PAGE:
            return seen
    return None


def _add_rows(seen: TokenAccounts, mint: str, rows: list[IndexedAccount]) -> None:
    """Add rows of Helius's index. They replace nothing, since the index may lag behind the node."""
    for row in rows:
        seen.setdefault(row.address, TokenAccount(mint, row.owner, row.amount, 0, row.frozen))


async def _add_pages(context: TokenContext, seen: TokenAccounts, supply: int) -> None:
    left = supply - total(seen)
    for page in range(1, _MAX_PAGES + 1):
        rows = await context.rpc.indexed_accounts(context.address, page)
        _add_rows(seen, context.address, rows)
        missing = supply - total(seen)
        too_slow = (left - missing) * (_MAX_PAGES + 1) < left * page
        if len(rows) < ROWS_PER_PAGE or missing <= 0 or too_slow:
            return


async def read_balances(context: TokenContext, owners: Collection[str]) -> dict[str, int]:
    if not owners:
        return {}
    mint, listed = await context.mint(), await attempt(listed_accounts(context))
    seen = {} if isinstance(listed, Unread) else dict(listed)
    if await _complete_scan(context) is None and (not mint.supply or total(seen) != mint.supply):
        seen |= await associated_accounts(context, owners)
        # An owner with nothing in its usual account is the likeliest to use another.
        held = by_owner(seen.values())
        searched = sorted(owners, key=lambda owner: owner in held)[:_MAX_SEARCHED]
        replies = await asyncio.gather(
            *(context.rpc.holdings_in(context.address, owner) for owner in searched)
        )
        for reply in replies:
            seen |= decode_holdings(reply.found, context.address)
        if len(searched) < len(owners):
            context.notes.add(_ASSOCIATED_ONLY)
    balances = by_owner(seen.values())
    return {owner: balances[owner] for owner in owners}


async def associated_accounts(context: TokenContext, owners: Collection[str]) -> TokenAccounts:
    """Read these owners' associated token accounts."""
    program = (await context.mint()).program
    addresses = [associated_account(owner, context.address, program) for owner in owners]
    if (scanned := await _complete_scan(context)) is not None:
        return {address: scanned[address] for address in addresses if address in scanned}
    found = (await context.rpc.accounts(addresses)).found if addresses else {}
    return decode_holdings(found, context.address)


async def _complete_scan(context: TokenContext) -> TokenAccounts | None:
    """Return the scanned accounts, if they add up to the supply.

    A mint with a transfer fee need not add up, since withheld fees are in no balance.
    """
    top, mint = await attempt(largest_accounts(context)), await context.mint()
    if isinstance(top, Unread) or not top.scanned:
        return None
    is_whole = total(top.scanned) == mint.supply or Extension.TRANSFER_FEE in mint.extensions
    return top.scanned if is_whole else None
