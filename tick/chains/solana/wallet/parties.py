"""What kind of thing each of a wallet's counterparties is."""

from tick.chains.solana.addresses import can_have_a_private_key
from tick.chains.solana.exchanges import EXCHANGES
from tick.chains.solana.history.hubs import Hubs
from tick.domain.activity import PartyKind


async def party_kind(hubs: Hubs, address: str) -> PartyKind:
    if address in EXCHANGES:
        return PartyKind.EXCHANGE
    if not can_have_a_private_key(address):
        return PartyKind.CONTRACT
    return PartyKind.BUSY if await hubs.is_busy(address) else PartyKind.WALLET
