"""An EVM wallet's coin and tokens. Logs or an index name the tokens; the chain gives balances."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from tick.chains.evm import erc20
from tick.chains.evm.history.past import past_of
from tick.chains.evm.pricing import stock_tokens
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.stock_token import latest
from tick.chains.evm.wallet.bulk_calls import GROUP, first_words
from tick.chains.evm.wallet.held_tokens import held_tokens
from tick.chains.evm.wallet.pool_signs import with_pools
from tick.chains.evm.wallets import fresh_wallet
from tick.chains.in_time import read_in_time
from tick.config.chain import Chain
from tick.domain.holding import TOO_MANY_TOKENS, Balance, Holdings
from tick.domain.quote import NATIVE
from tick.domain.unread import TIMED_OUT, UnreadableError
from tick.sources import clock
from tick.sources.evm_calls import Call
from tick.sources.hub import Sources

_LISTING_SHARE = 0.5
# Fewer tokens than this are all priced, in any order.
_MANY = 50
_AT_ONCE = 4


async def read_evm_holdings(chain: Chain, sources: Sources, wallet: str, end: float) -> Holdings:
    snapshot = await latest(sources, chain)
    listed_by = clock.now() + (end - clock.now()) * _LISTING_SHARE
    pinned = list(dict.fromkeys([*chain.quote_assets, *(each.address for each in chain.pinned)]))
    coin, known, found = await asyncio.gather(
        snapshot.node.balance(wallet, snapshot.block),
        asyncio.gather(*(_pinned_balance(snapshot, wallet, token) for token in pinned)),
        held_tokens(past_of(sources, chain), wallet, snapshot.block, listed_by),
    )
    candidates = list(found.tokens)
    if found.unread:
        with suppress(UnreadableError):
            candidates[:0] = await stock_tokens(sources, chain)
    tokens = [token for token in dict.fromkeys(candidates) if token not in pinned]
    groups = [tokens[start : start + GROUP] for start in range(0, len(tokens), GROUP)]
    read, cause = await read_in_time(partial(_balances, snapshot, wallet), groups, end, _AT_ONCE)
    others = [each for group in read for each in group]
    if len(others) > _MANY:
        pooled = await with_pools(snapshot, others, end)
        others.sort(key=lambda each: each.asset not in pooled)
    balances = [Balance(NATIVE, coin), *known, *others]
    if cause == TIMED_OUT and read:
        cause = TOO_MANY_TOKENS
    return Holdings(snapshot.source, [b for b in balances if b.amount], found.unread or cause)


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
        words = await first_words(snapshot, [(token, data) for token in tokens])
        told.update(zip(tokens, words, strict=True))
    again = [token for token in tokens if told[token] is None]
    retried = await asyncio.gather(*(snapshot.view(t, erc20.BALANCE_OF, wallet) for t in again))
    told.update(zip(again, retried, strict=True))
    return [Balance(token, amount) for token, amount in told.items() if amount]
