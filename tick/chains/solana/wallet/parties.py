"""What kind of thing each of a wallet's counterparties is."""

from tick.chains.solana.addresses import EXCHANGES, can_have_a_private_key
from tick.chains.solana.history.wallet_history import HubDetector
from tick.domain.activity import PartyKind


async def party_kind(hubs: HubDetector, address: str) -> PartyKind:
    if address in EXCHANGES:
        return PartyKind.EXCHANGE
    if not can_have_a_private_key(address):
        return PartyKind.CONTRACT
    return PartyKind.BUSY if await hubs.is_busy(address) else PartyKind.WALLET
