"""An EVM wallet's coin and tokens. Logs or an index name the tokens; the chain gives balances."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from tick.chains.evm.pricing import stock_tokens
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import Call
from tick.chains.evm.rpc.multicall import BULK_SIZE
from tick.chains.evm.simulation.fresh_wallets import fresh_wallet
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.wallet.coin_search import latest_own_logs
from tick.chains.evm.wallet.context import WalletContext
from tick.chains.evm.wallet.entries import entries_in
from tick.chains.evm.wallet.held_tokens import held_tokens
from tick.chains.evm.wallet.pool_signs import with_pools
from tick.domain.holding import TOO_MANY_TOKENS, Balance, Holdings
from tick.domain.quote import NATIVE
from tick.domain.unread import TIMED_OUT, UnreadableError
from tick.sources import deadline as clock
from tick.sources.deadline import read_each
from tick.sources.token_lists import TokenLists

MOST_MAIN_TOKENS = 15
_LISTING_SHARE, _MAIN_TOKENS_SHARE = 0.6, 0.9
# Fewer tokens than this are all priced, in any order.
_MANY = 50
_AT_ONCE = 4


async def read_holdings(context: WalletContext, end: float) -> Holdings:
    return await context.shared(_read, end)


async def main_tokens(context: WalletContext, end: float) -> list[str]:
    """The held tokens that are likeliest to have value, or none if they are not known by `end`."""
    with suppress(UnreadableError, TimeoutError):
        async with asyncio.timeout(end - clock.now()):
            soon = clock.now() + (end - clock.now()) * _MAIN_TOKENS_SHARE
            balances = (await read_holdings(context, soon)).balances
            return [each.asset for each in balances if each.asset != NATIVE][:MOST_MAIN_TOKENS]
    return []


async def _read(context: WalletContext, end: float) -> Holdings:
    snapshot, wallet = context.snapshot, context.address
    pinned = context.pinned_tokens
    coin, known, found = await asyncio.gather(
        snapshot.node.balance(wallet, snapshot.block),
        asyncio.gather(*(_pinned_balance(snapshot, wallet, token) for token in pinned)),
        held_tokens(context, clock.now() + (end - clock.now()) * _LISTING_SHARE),
    )
    candidates = list(found.tokens)
    if found.unread:
        soon = clock.now() + (end - clock.now()) * _LISTING_SHARE
        listed, traded = await asyncio.gather(_listed(context, soon), _just_traded(context, soon))
        candidates[:0] = [*traded, *listed]
    tokens = [token for token in dict.fromkeys(candidates) if token not in pinned]
    groups = [
        tuple(tokens[start : start + BULK_SIZE]) for start in range(0, len(tokens), BULK_SIZE)
    ]
    read, cause = await read_each(partial(_balances, snapshot, wallet), groups, end, _AT_ONCE)
    others = [each for group in read.values() for each in group]
    if len(others) > _MANY:
        pooled = await with_pools(snapshot, others, end)
        others.sort(key=lambda each: each.asset not in pooled)
    balances = [Balance(NATIVE, coin), *known, *others]
    if cause == TIMED_OUT and read:
        cause = TOO_MANY_TOKENS
    return Holdings(snapshot.source, [b for b in balances if b.amount], found.unread or cause)


async def _listed(context: WalletContext, end: float) -> list[str]:
    """The tokens on issuers' and public lists. A list that does not load is left out."""
    chain, lists = context.chain, context.sources.client(TokenLists)
    tokens = dict.fromkeys(lists.offered(chain), tuple[str, ...]())
    stocks: list[str] = []

    async def load(name: str) -> None:
        with suppress(UnreadableError):
            tokens[name] = tuple(listing.address for listing in await lists.load(name, chain))

    async def load_stocks() -> None:
        with suppress(UnreadableError):
            stocks.extend(await stock_tokens(context.sources, chain))

    with suppress(TimeoutError):
        async with asyncio.timeout(end - clock.now()):
            await asyncio.gather(load_stocks(), *map(load, tokens))
    return [*stocks, *(token for listed in tokens.values() for token in listed)]


async def _just_traded(context: WalletContext, end: float) -> list[str]:
    logs = await context.shared(latest_own_logs, end)
    return [entry.transfer.asset for entry in entries_in(context.address, logs)]


async def _pinned_balance(snapshot: Snapshot, wallet: str, token: str) -> Balance:
    """An issuer's blacklist shows as a transfer that fails."""
    amount, sent = await asyncio.gather(
        snapshot.view(token, erc20.BALANCE_OF, wallet),
        snapshot.call(Call(token, erc20.TRANSFER(fresh_wallet(), 1), wallet)),
    )
    return Balance(token, amount or 0, 0 if sent.succeeded else amount or 0)


async def _balances(snapshot: Snapshot, wallet: str, tokens: Sequence[str]) -> list[Balance]:
    """More than a batch holds go in one call, where the node allows it. A contract that tells no
    balance only emitted logs, so the wallet holds none of it."""
    data, told = erc20.BALANCE_OF(wallet), dict[str, int | None].fromkeys(tokens)
    if len(tokens) > snapshot.chain.batch_size:
        words = await snapshot.multicall.first_words([(token, data) for token in tokens])
        told.update(zip(tokens, words, strict=True))
    again = [token for token in tokens if told[token] is None]
    retried = await asyncio.gather(*(snapshot.view(t, erc20.BALANCE_OF, wallet) for t in again))
    told.update(zip(again, retried, strict=True))
    return [Balance(token, amount) for token, amount in told.items() if amount]
