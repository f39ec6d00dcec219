"""A mint's token accounts: the largest from any node, and the rest from Helius's index."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from tick.chains.shared_reads import once
from tick.chains.solana.look import SLOW_READ_SECONDS, Look, attempt
from tick.chains.solana.owners import accounts_behind
from tick.chains.solana.token_accounts import TokenAccount, read_token_account
from tick.chains.solana.venues.pump_curve import curve_address
from tick.domain.unread import Unread, UnreadableError
from tick.sources.jsonrpc import NODE, RpcError
from tick.sources.solana_node import NEEDS_HELIUS, NotOfferedError
from tick.sources.solana_pace import Lane
from tick.sources.solana_rpc import LARGEST_LISTED, ROWS_PER_PAGE, Account, SolanaRpc

Holdings = dict[str, TokenAccount]
"""By the token account's address."""

# The free plan serves two pages a second.
_MOST_PAGES = 4
_LATEST_TRANSACTIONS = 4


@dataclass(frozen=True)
class Largest:
    accounts: Holdings
    """Largest first."""
    complete: bool
    """Not even an empty account is left out."""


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


async def read_largest(rpc: SolanaRpc, mint: str, lane: Lane = Lane.VERDICT) -> Largest:
    try:
        listed = await rpc.largest_accounts(mint, lane)
    except NotOfferedError:
        raise UnreadableError(f"{NODE} does not list a token's holders", NEEDS_HELIUS) from None
    except RpcError as error:
        if "too many accounts" not in error.said.lower():
            raise
        raise UnreadableError(
            f"the token has more holders than {NODE} will rank", "Check them in an explorer."
        ) from None
    found = (await rpc.accounts(listed)).found if listed else {}
    ranked = sorted(decode_holdings(found, mint).items(), key=lambda each: -each[1].amount)
    return Largest(dict(ranked), complete=len(listed) < LARGEST_LISTED)


@once
async def largest(look: Look) -> Largest:
    return await read_largest(look.rpc, look.address)


@once
async def behind_largest(look: Look) -> dict[str, Account]:
    owners = {holding.owner for holding in (await largest(look)).accounts.values()}
    return await accounts_behind(look.rpc, sorted(owners - {curve_address(look.address)}))


async def lately_used(look: Look) -> Holdings:
    """The accounts in the token's latest transactions, for a node that ranks no holders."""
    addresses = [
        transaction.keys[balance.account_index]
        for transaction in await look.rpc.latest_transactions(look.address, _LATEST_TRANSACTIONS)
        for balance in transaction.meta.post_token_balances
        if balance.mint == look.address and balance.ui_token_amount.amount
    ]
    found = (await look.rpc.accounts(addresses)).found if addresses else {}
    return decode_holdings(found, look.address)


@once
async def census(look: Look) -> Holdings:
    """The largest accounts, and all the others where that takes only a few pages."""
    top, supply = await largest(look), (await look.mint()).supply
    seen = dict(top.accounts)
    if top.complete or total(seen) >= supply:
        return seen
    if isinstance(await attempt(_add_pages(look, seen, supply), SLOW_READ_SECONDS), Unread):
        look.notes.add("The smaller holders could not all be listed, which takes Helius's index.")
    return seen


async def _add_pages(look: Look, seen: Holdings, supply: int) -> None:
    left = supply - total(seen)
    for page in range(1, _MOST_PAGES + 1):
        rows = await look.rpc.indexed_accounts(look.address, page)
        for row in rows:
            # The index may lag behind what the node has just said.
            holding = TokenAccount(look.address, row.owner, row.amount, 0, row.frozen)
            seen.setdefault(row.address, holding)
        missing = supply - total(seen)
        too_slow = (left - missing) * (_MOST_PAGES + 1) < left * page
        if len(rows) < ROWS_PER_PAGE or missing <= 0 or too_slow:
            return
