"""Follows payers' stablecoins back for two hops. Payers need no gas, so their coin tells little."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal

from tick.chains.registry import Chains
from tick.config.chain import Chain
from tick.domain.activity import PartyKind
from tick.domain.seller import StablecoinTransfer, Statement, Trail
from tick.domain.unread import Unread
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.tools.wallet.parties import read_kinds
from tick.tools.x402.payments import Dollars, after_part
from tick.tools.x402.rules.backers import is_hub, main_funding


class PayerTrace:
    def __init__(self, chain: Chain, sources: Sources, dollars: Dollars, trail: Trail) -> None:
        self.funders: dict[str, str | Unread | None] = {}
        self._chain, self._sources, self._dollars = chain, sources, dollars
        self._seller, payments = trail.seller, trail.sales.payments
        self._coins = {payment.coin for payment in payments}
        self._circle = {payment.sender for payment in payments}
        """The payers, and the private wallets that fund them."""
        self._payers = frozenset(self._circle)
        self._payers_of: Counter[str] = Counter()
        self._hubs: dict[str, bool | Unread] = {}

    async def trace(self, paid: Mapping[str, Decimal], deadline: Deadline) -> None:
        """`paid` has each payer's volume. It never raises, and ends by the deadline."""
        given = await self._hop(paid, Deadline.after(deadline.seconds_left * 0.7))
        self._circle.update(given)
        await self._hop(given, deadline)

    async def _hop(self, spent: Mapping[str, Decimal], deadline: Deadline) -> dict[str, Decimal]:
        """Gives the private funders of these wallets, each with a sum that it passed on."""
        if new := [wallet for wallet in spent if wallet not in self.funders]:
            read = await deadline.read(self._read(new, spent, deadline))
            self.funders |= dict.fromkeys(new, read) if isinstance(read, Unread) else read
        funders = ((self.funders[wallet], usd) for wallet, usd in spent.items())
        return {funder: usd for funder, usd in funders if isinstance(funder, str)}

    async def _read(
        self, wallets: list[str], spent: Mapping[str, Decimal], deadline: Deadline
    ) -> dict[str, str | Unread | None]:
        received = await self._dollars.inflows(wallets, self._coins, after_part(deadline, 0.5))
        soon = Deadline.after(deadline.seconds_left * 0.3)

        async def funder_of(wallet: str) -> str | Unread | None:
            funding = main_funding(received[wallet], spent[wallet], self._seller)
            if not isinstance(funding, StablecoinTransfer):
                return funding
            origin = await soon.read(self._dollars.origin(funding))
            return None if origin == self._seller else origin

        funders = await asyncio.gather(*map(funder_of, wallets))
        found = {w: each for w, each in zip(wallets, funders, strict=True) if isinstance(each, str)}
        self._payers_of.update(each for wallet, each in found.items() if wallet in self._payers)
        await self._find_hubs([*{*found.values()} - self._hubs.keys()], deadline)
        return dict(zip(wallets, map(self._if_private, funders), strict=True))

    async def _find_hubs(self, new: Sequence[str], deadline: Deadline) -> None:
        """A quiet wallet that several payers share may be a faucet. One further back is not
        asked, since its other payees may be the funders of payers that were not traced."""
        soon = Deadline.after(deadline.seconds_left * 0.5)
        services = {}
        for funder, kind in (
            await read_kinds(self._sources.client(Chains).wallets(self._chain), new, soon)
        ).items():
            if isinstance(kind, Unread) or kind is PartyKind.EXCHANGE:
                self._hubs[funder] = kind if isinstance(kind, Unread) else True
            elif kind.is_service or self._payers_of[funder] > 1:
                services[funder] = kind

        def judge(sent: Mapping[str, Statement]) -> None:
            self._hubs |= {f: is_hub(services[f], sent[f], self._circle) for f in sent}

        judge(sent := await self._dollars.outflows([], list(services), after_part(deadline, 0.6)))
        # A hub's latest payouts may all have gone to these payers, as in a campaign.
        doubtful = [each for each in sent if sent[each].is_sample and self._hubs[each] is False]
        judge(await self._dollars.outflows(doubtful, [], after_part(deadline, 0.8)))

    def _if_private(self, funder: str | Unread | None) -> str | Unread | None:
        hub = self._hubs.get(funder) if isinstance(funder, str) else False
        if isinstance(hub, Unread):
            return hub
        return None if hub else funder
