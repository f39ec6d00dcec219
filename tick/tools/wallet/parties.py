"""Who is on the other side of a wallet's transfers."""

import asyncio
from collections.abc import Awaitable, Collection
from dataclasses import replace

from tick.config.chain import Chain
from tick.domain.activity import Leg, PartyKind
from tick.domain.unread import Unread
from tick.sources import deadline as clock
from tick.sources.deadline import Deadline
from tick.sources.hub import Sources
from tick.tools.wallet.activity import read_activity
from tick.tools.wallet.locate import Wallet

_MOST_HOT_WALLETS = 5
# Of the time left. The rest is for asking who was paid.
_TRANSFERS_SHARE = 0.55


async def read_kinds(
    chain: Chain, sources: Sources, addresses: Collection[str], deadline: Deadline
) -> dict[str, PartyKind | Unread]:
    kinds = await asyncio.gather(*(deadline.read(_kind(chain, sources, a)) for a in addresses))
    return dict(zip(addresses, kinds, strict=True))


async def is_deposit_address(
    sources: Sources, payer: Wallet, address: str, assets: Collection[str], deadline: Deadline
) -> bool:
    """It has passed these assets on, and only to exchanges."""
    moved = await _transfers(sources, payer, address, assets, deadline)
    legs = (leg for leg in moved if leg.asset in assets)
    onward = {leg.counterparty or address for leg in legs if leg.amount and not leg.is_inflow}
    if not 0 < len(onward) <= _MOST_HOT_WALLETS:
        return False
    kinds = await read_kinds(payer.chain, sources, onward, deadline)
    return all(kind in (PartyKind.EXCHANGE, PartyKind.BUSY) for kind in kinds.values())


async def _transfers(
    sources: Sources, payer: Wallet, address: str, assets: Collection[str], deadline: Deadline
) -> list[Leg]:
    if not payer.evm:
        activity = await read_activity(sources, replace(payer, address=address), deadline)
        deals = () if isinstance(activity, Unread) else activity.deals
        return [leg for deal in deals for leg in deal.legs]
    from tick.chains.evm.wallet.context import WalletContext
    from tick.chains.evm.wallet.parties import latest_transfers

    context = WalletContext(payer.evm.snapshot, sources, address)
    end = clock.now() + deadline.seconds_left * _TRANSFERS_SHARE
    legs = await deadline.read(latest_transfers(context, assets, end))
    return [] if isinstance(legs, Unread) else legs


def exchange_name(chain: Chain, address: str) -> str | None:
    """Solana's list has no names."""
    if chain.family == "solana":
        return None
    from tick.chains.evm.history.exchanges import exchange_of

    return exchange_of(address)


def _kind(chain: Chain, sources: Sources, address: str) -> Awaitable[PartyKind]:
    if chain.family == "solana":
        from tick.chains.solana.history.wallet_history import HubDetector
        from tick.chains.solana.wallet import parties as solana

        return solana.party_kind(sources.client(HubDetector), address)
    from tick.chains.evm.history.client import history_client
    from tick.chains.evm.wallet import parties as evm

    return evm.party_kind(history_client(sources, chain).state, address)
