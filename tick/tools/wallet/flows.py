"""A wallet's sources and destinations on one chain, who the largest are, and its first funder."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tick.chains.registry import Chains
from tick.domain.activity import PartyKind
from tick.domain.history import Funding
from tick.domain.unread import Unread
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.tools.wallet.locate import Wallet
from tick.tools.wallet.parties import read_kinds
from tick.tools.wallet.priced_activity import Ledger, read_ledger
from tick.tools.wallet.rules.flows import Flow, flows
from tick.tools.wallet.rules.misuse_levels import FRESH

LARGEST = 10
"""In each direction."""
_LOOKUP_SECONDS = 4


@dataclass(frozen=True)
class Flows:
    ledger: Ledger
    sources: Sequence[Flow]
    destinations: Sequence[Flow]
    kinds: Mapping[str, PartyKind | Unread]
    funding: Funding | Unread | None
    ages_unread: int
    """Of the largest, the plain wallets that may or may not be fresh."""


async def read_flows(
    chains: Chains, sources: Sources, wallet: Wallet, deadline: Deadline
) -> Flows | Unread:
    ledger = await read_ledger(chains, sources, wallet, deadline)
    if isinstance(ledger, Unread):
        return ledger
    inward, outward = await asyncio.to_thread(flows, ledger.activity, ledger.valuation.worth)
    largest = sorted([*inward[:LARGEST], *outward[:LARGEST]], key=lambda flow: -flow.first)
    met = {flow.party: flow.first for flow in largest if flow.party}
    soon = Deadline.after(min(_LOOKUP_SECONDS, deadline.seconds_left * 0.8))
    reader = chains.reader(wallet.chain)

    async def parties() -> tuple[dict[str, PartyKind | Unread], int]:
        kinds = await read_kinds(wallet.reader, met, soon)
        plain = [party for party, kind in kinds.items() if kind is PartyKind.WALLET]
        read = await soon.read(reader.funding(plain)) if plain else {}
        firsts = dict.fromkeys(plain, read) if isinstance(read, Unread) else read
        for party, first in firsts.items():
            if isinstance(first, Funding) and first.time >= met[party] - FRESH:
                kinds[party] = PartyKind.FRESH
        return kinds, sum(isinstance(first, Unread) for first in firsts.values())

    own, (kinds, unread) = await asyncio.gather(
        soon.read(reader.funding([wallet.address])), parties()
    )
    funding = own if isinstance(own, Unread) else own[wallet.address]
    return Flows(ledger, inward, outward, kinds, funding, unread)
