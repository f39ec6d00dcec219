"""What kind of thing each of a wallet's counterparties is."""

import asyncio

from tick.chains.evm.history.exchanges import exchange_of
from tick.chains.evm.identify import is_wallet_code
from tick.domain.activity import PartyKind
from tick.domain.history import BUSY_TRANSACTIONS
from tick.sources.evm_node import EvmNode


async def party_kind(node: EvmNode, address: str) -> PartyKind:
    if exchange_of(address):
        return PartyKind.EXCHANGE
    code, nonce = await asyncio.gather(node.code(address, "latest"), node.nonce(address, "latest"))
    if not is_wallet_code(code):
        return PartyKind.CONTRACT
    return PartyKind.BUSY if nonce >= BUSY_TRANSACTIONS else PartyKind.WALLET
