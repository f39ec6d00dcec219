"""Who is on the other side of a wallet's transfers."""

import asyncio
from collections.abc import Awaitable, Collection

from tick.config.chain import Chain
from tick.domain.activity import PartyKind
from tick.domain.unread import Unread
from tick.gather.deadline import Deadline
from tick.sources.hub import Sources


async def read_kinds(
    chain: Chain, sources: Sources, addresses: Collection[str], deadline: Deadline
) -> dict[str, PartyKind | Unread]:
    kinds = await asyncio.gather(*(deadline.read(_kind(chain, sources, a)) for a in addresses))
    return dict(zip(addresses, kinds, strict=True))


def exchange_name(chain: Chain, address: str) -> str | None:
    """Solana's list has no names."""
    if chain.family == "solana":
        return None
    from tick.chains.evm.history.exchanges import exchange_of

    return exchange_of(address)


def _kind(chain: Chain, sources: Sources, address: str) -> Awaitable[PartyKind]:
    if chain.family == "solana":
        from tick.chains.solana.history.hubs import Hubs
        from tick.chains.solana.wallet import parties as solana

        return solana.party_kind(sources.client(Hubs), address)
    from tick.chains.evm.history.past import past_of
    from tick.chains.evm.wallet import parties as evm

    return evm.party_kind(past_of(sources, chain).state, address)
