"""What kind of thing each of a wallet's counterparties is."""

import asyncio
from collections.abc import Collection

from tick.chains.evm.history.exchanges import exchange_of
from tick.chains.evm.history.moves import transfers
from tick.chains.evm.identify import is_wallet_code
from tick.chains.evm.rpc.logs import LogBudget
from tick.chains.evm.rpc.node import EvmNode
from tick.chains.evm.wallet.activity import coin_transfers
from tick.chains.evm.wallet.context import WalletContext
from tick.chains.evm.wallet.entries import Entries, entries_in
from tick.domain.activity import Leg, PartyKind
from tick.domain.history import BUSY_TRANSACTIONS
from tick.domain.quote import NATIVE
from tick.sources import deadline as clock

_REQUESTS, _CALLS, _MOST_LOGS = 20, 25, 2_000


async def party_kind(node: EvmNode, address: str) -> PartyKind:
    if exchange_of(address):
        return PartyKind.EXCHANGE
    code, nonce = await asyncio.gather(node.code(address, "latest"), node.nonce(address, "latest"))
    if not is_wallet_code(code):
        return PartyKind.CONTRACT
    return PartyKind.BUSY if nonce >= BUSY_TRANSACTIONS else PartyKind.WALLET


async def latest_transfers(
    context: WalletContext, assets: Collection[str], end: float
) -> list[Leg]:
    """A party's latest transfers of these assets, with all the outgoing ones among them."""

    async def of_tokens() -> Entries:
        if not (tokens := set(assets) - {NATIVE}):
            return Entries()
        budget = LogBudget(_REQUESTS, end - clock.now(), _MOST_LOGS, _CALLS)
        query = transfers(tokens, senders=[context.address])
        scan = await context.past.logs.read(query, context.blocks, budget)
        return Entries(entries_in(context.address, [*scan.logs, *scan.partial]))

    async def of_coin() -> Entries:
        return await coin_transfers(context, context.blocks, end) if NATIVE in assets else Entries()

    reads = await asyncio.gather(of_tokens(), of_coin())
    return [entry.leg for read in reads for entry in read.entries]
