"""Classifies the addresses on the other side of a wallet's transfers."""

import asyncio
from collections.abc import Collection

from tick.chains.base import WalletReader
from tick.domain.activity import PartyKind
from tick.domain.unread import Unread
from tick.sources.deadline import Deadline
from tick.tools.wallet.locate import Wallet

_MAX_HOT_WALLETS = 5
# Reading transfers gets this share of the time left. The rest is for classifying the payees.
_TRANSFERS_SHARE = 0.55


async def read_kinds(
    reader: WalletReader, addresses: Collection[str], deadline: Deadline
) -> dict[str, PartyKind | Unread]:
    kinds = await asyncio.gather(*(deadline.read(reader.party_kind(a)) for a in addresses))
    return dict(zip(addresses, kinds, strict=True))


async def is_deposit_address(
    payer: Wallet, address: str, assets: Collection[str], deadline: Deadline
) -> bool:
    """Return whether the address has passed these assets on, and only to exchanges."""
    end = deadline.part(_TRANSFERS_SHARE).at
    moved = await deadline.read(payer.probe.counterparty_transfers(address, assets, end))
    if isinstance(moved, Unread):
        return False
    transfers = (transfer for transfer in moved if transfer.asset in assets)
    onward = {t.counterparty or address for t in transfers if t.amount and not t.is_inflow}
    if not 0 < len(onward) <= _MAX_HOT_WALLETS:
        return False
    kinds = await read_kinds(payer.reader, onward, deadline)
    return all(kind in (PartyKind.EXCHANGE, PartyKind.BUSY) for kind in kinds.values())
