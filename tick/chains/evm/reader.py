"""Reads one EVM chain."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from tick.chains.evm.identify import appearance_of
from tick.chains.evm.pricing import stock_tokens
from tick.chains.evm.probe import EvmProbe
from tick.chains.evm.quote import best_quote
from tick.chains.evm.sale import prepare_sale
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.v4_key import POOL_ID_LENGTH
from tick.chains.evm.venues.venue import venues_of
from tick.chains.evm.wallet_past import read_funding, read_launches_by
from tick.config.chain import Chain
from tick.domain.history import Funding, Launch
from tick.domain.quote import NATIVE, Quote
from tick.domain.token import AddressKind, Identity
from tick.domain.unread import Unread, UnreadableError
from tick.sources.clock import now
from tick.sources.evm_logs import log_reader
from tick.sources.evm_node import EvmNode
from tick.sources.hub import Sources

# Covers the wait for other chains between identifying a token and probing it.
_HANDOVER_SECONDS = 2


class EvmReader:
    def __init__(self, chain: Chain, sources: Sources) -> None:
        self.chain = chain
        self._sources = sources
        self._node = EvmNode(chain, sources.transport)
        self._venues = venues_of(chain)
        self._begun: dict[str, tuple[float, EvmProbe]] = {}
        """Probes that start from what `identify` has just read, which saves round trips."""

    async def identify(self, address: str) -> Identity:
        if len(address) == POOL_ID_LENGTH:
            return await self._unpaired(await self._snapshot(), address, AddressKind.UNUSED)
        appearance, snapshot = await asyncio.gather(
            appearance_of(self._node, address), self._snapshot()
        )
        if appearance.pool_assets and (
            tokens := await self._tokens_of_pool(snapshot, address, appearance.pool_assets)
        ):
            return Identity(self.chain.name, address, AddressKind.POOL, snapshot.source, tokens)
        if appearance.kind is AddressKind.CONTRACT:
            return await self._unpaired(snapshot, address, appearance.kind)
        if appearance.kind is not AddressKind.TOKEN:
            return Identity(self.chain.name, address, appearance.kind, snapshot.source)
        self._hand_over(self._new_probe(address, snapshot))
        return Identity(self.chain.name, address, AddressKind.TOKEN, snapshot.source, (address,))

    def probe(self, token: str) -> EvmProbe:
        expiry, begun = self._begun.pop(token, (0, None))
        return begun if begun and now() < expiry else self._new_probe(token)

    async def quote(self, sell: str, buy: str, amount: int) -> Quote:
        coin = self.chain.wrapped_native
        assets = (coin if asset == NATIVE else asset for asset in (sell, buy))
        snapshot = await self._snapshot()
        probes = [self._new_probe(asset, snapshot) for asset in assets if asset]
        try:
            return await best_quote(probes, amount)
        finally:
            for probe in probes:
                probe.close()

    async def funding(
        self, wallets: Collection[str], spare_seconds: float = 0
    ) -> Mapping[str, Funding | Unread | None]:
        return await read_funding(self.chain, self._sources, self._node, wallets)

    async def launches_by(self, deployer: str) -> Sequence[Launch]:
        return await read_launches_by(self.chain, self._sources, self._node, deployer)

    async def _snapshot(self) -> Snapshot:
        return Snapshot(self.chain, self._node, await self._node.head())

    async def _tokens_of_pool(
        self, snapshot: Snapshot, address: str, assets: tuple[str, str]
    ) -> tuple[str, ...]:
        """Nothing unless a venue vouches for the pool: else a trap could name a good token
        and borrow its verdict."""
        tokens = await self._traded(assets)
        vouched, _ = await asyncio.gather(
            asyncio.gather(*(venue.has_pool(snapshot, address, assets) for venue in self._venues)),
            asyncio.gather(*(self._begin(snapshot, token) for token in tokens if len(tokens) == 1)),
        )
        return tokens if any(vouched) else ()

    async def _unpaired(self, snapshot: Snapshot, address: str, otherwise: AddressKind) -> Identity:
        """A v4 pool's id or a launch curve leads to its token."""
        logs = log_reader(self._sources, self.chain)
        answers = await asyncio.gather(
            *(venue.pool_assets(snapshot, logs, address) for venue in self._venues)
        )
        for assets in filter(None, answers):
            tokens = await self._traded(assets)
            return Identity(self.chain.name, address, AddressKind.POOL, snapshot.source, tokens)
        return Identity(self.chain.name, address, otherwise, snapshot.source)

    async def _traded(self, assets: tuple[str, ...]) -> tuple[str, ...]:
        """Those of a pool's assets that it is a market for, and not quoted in."""
        tokens = _without(_without(assets, self.chain.stablecoins), self.chain.quote_assets)
        if len(tokens) > 1:
            with suppress(UnreadableError):
                return _without(tokens, await stock_tokens(self._sources, self.chain))
        return tokens

    async def _begin(self, snapshot: Snapshot, token: str) -> None:
        probe = self._new_probe(token, snapshot)
        try:
            with suppress(UnreadableError):
                await prepare_sale(probe)
                self._hand_over(probe)
        finally:
            probe.close()

    def _hand_over(self, probe: EvmProbe) -> None:
        self._begun = {token: begun for token, begun in self._begun.items() if now() < begun[0]}
        self._begun[probe.address] = (now() + _HANDOVER_SECONDS, probe)

    def _new_probe(self, token: str, snapshot: Snapshot | None = None) -> EvmProbe:
        return EvmProbe(token, self.chain, self._sources, self._node, self._venues, snapshot)


def _without(assets: tuple[str, ...], quotes: Collection[str]) -> tuple[str, ...]:
    return tuple(asset for asset in assets if asset not in quotes) or assets
