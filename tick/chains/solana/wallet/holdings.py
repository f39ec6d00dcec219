"""Reads a Solana wallet's SOL, and its accounts in both token programs summed by mint."""

import asyncio
from collections import Counter
from collections.abc import Iterable

from tick.chains.solana.addresses import TOKEN_PROGRAMS
from tick.chains.solana.rpc.client import Accounts, SolanaRpc
from tick.chains.solana.token_accounts import read_token_account
from tick.chains.solana.token_context import take_snapshot
from tick.config.chain import Chain
from tick.domain.holding import Balance, Holdings, is_round
from tick.domain.quote import NATIVE
from tick.domain.unread import Unread, or_unread
from tick.sources.base import Sources

# Launchpads grind their mints to end this way. Anyone can, so it only decides what is read first.
_LAUNCH_ENDINGS = ("pump", "bonk")


async def read_holdings(chain: Chain, sources: Sources, wallet: str) -> Holdings:
    rpc = sources.client(SolanaRpc)
    snapshot, replies = await asyncio.gather(
        take_snapshot(rpc, wallet),
        asyncio.gather(*(or_unread(rpc.token_accounts_of(wallet, p)) for p in TOKEN_PROGRAMS)),
    )
    tokens = await asyncio.to_thread(_by_mint, [r for r in replies if isinstance(r, Accounts)])
    tokens.sort(key=lambda balance: _pricing_order(chain, balance))
    coin = Balance(NATIVE, snapshot.account.lamports if snapshot.account else 0)
    unread = next((reply for reply in replies if isinstance(reply, Unread)), None)
    return Holdings(snapshot.source, [each for each in (coin, *tokens) if each.amount], unread)


def _by_mint(replies: Iterable[Accounts]) -> list[Balance]:
    amounts, frozen = Counter[str](), Counter[str]()
    for reply in replies:
        for held in filter(None, map(read_token_account, reply.found.values())):
            amounts[held.mint] += held.amount
            frozen[held.mint] += held.amount * held.frozen
    return [Balance(mint, amount, frozen[mint]) for mint, amount in amounts.items()]


def _pricing_order(chain: Chain, balance: Balance) -> tuple[bool, ...]:
    return (
        chain.pinned_asset(balance.asset) is None,
        balance.frozen == balance.amount,
        is_round(balance.amount),
        not balance.asset.endswith(_LAUNCH_ENDINGS),
    )
