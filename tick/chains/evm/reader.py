"""Reads one EVM chain."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing, suppress

from cachetools import TTLCache

from tick.chains.evm.head_cache import HeadCache
from tick.chains.evm.history.deployments import read_launches_by
from tick.chains.evm.history.funding import read_funding
from tick.chains.evm.identify import appearance_of
from tick.chains.evm.pricing import stock_tokens
from tick.chains.evm.probe import EvmProbe
from tick.chains.evm.quote import best_quote
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs.reader import log_reader
from tick.chains.evm.rpc.node import EvmNode
from tick.chains.evm.simulation.sale import prepare_sale
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.pool_logs import PoolLogs
from tick.chains.evm.venues.v4_key import POOL_ID_LENGTH
from tick.chains.evm.venues.venue import venues_of
from tick.config.chain import Chain
from tick.domain.history import Funding, Launch
from tick.domain.quote import NATIVE, Quote
from tick.domain.token import AddressKind, Identity
from tick.domain.unread import Unread, UnreadableError
from tick.sources.base import Sources
from tick.sources.deadline import now
from tick.sources.transient_failures import track_request

# Covers the wait for other chains between identifying a token and probing it.
_HANDOVER_SECONDS, _MOST_BEGUN = 2, 1_000


class EvmReader:
    def __init__(self, chain: Chain, sources: Sources) -> None:
        self.chain = chain
        self._sources = sources
        self._node = EvmNode(chain, sources.transport)
        self._venues = venues_of(chain)
        self._moment: HeadCache | None = None
        self._question = 0
        self._latest: dict[str, EvmProbe] = {}
        """Each token's last probe of the moment, whose trial of the tax a quote can use."""
        self._begun: TTLCache[str, EvmProbe] = TTLCache(_MOST_BEGUN, _HANDOVER_SECONDS, now)
        """Probes that start from what `identify` has just read, which saves round trips."""

    async def identify(self, address: str) -> Identity:
        moment = self._now(afresh=True)
        if len(address) == POOL_ID_LENGTH:
            return await self._unpaired(await moment.snapshot(), address, AddressKind.UNUSED)
        appearance, snapshot = await asyncio.gather(
            appearance_of(self._node, address), moment.snapshot()
        )
        if appearance.pool_assets and (
            tokens := await self._tokens_of_pool(moment, address, appearance.pool_assets)
        ):
            return Identity(self.chain.name, address, AddressKind.POOL, snapshot.source, tokens)
        if appearance.kind is AddressKind.CONTRACT:
            return await self._unpaired(snapshot, address, appearance.kind)
        if appearance.kind is not AddressKind.TOKEN:
            return Identity(self.chain.name, address, appearance.kind, snapshot.source)
        self._begun[address] = self._new_probe(address, moment)
        return Identity(self.chain.name, address, AddressKind.TOKEN, snapshot.source, (address,))

    async def snapshot(self) -> Snapshot:
        """The head that `identify` has just read, or a new one."""
        return await self._now().snapshot()

    def probe(self, token: str) -> EvmProbe:
        moment = self._now()
        probe = self._begun.pop(token, None) or self._new_probe(token, moment)
        if probe.moment is moment:
            self._latest[token] = probe
        return probe

    async def quote(self, sell: str, buy: str, amount: int) -> Quote:
        coin = self.chain.wrapped_native
        assets = (coin if asset == NATIVE else asset for asset in (sell, buy))
        moment = self._now()
        probes = [
            self._latest[asset].borrow()
            if asset in self._latest
            else self._new_probe(asset, moment)
            for asset in filter(None, assets)
        ]
        try:
            with track_request():
                return await best_quote(probes, amount)
        finally:
            for probe in probes:
                probe.close()

    async def funding(
        self, wallets: Collection[str], spare_seconds: float = 0
    ) -> Mapping[str, Funding | Unread | None]:
        coin = self._new_probe(self.chain.wrapped_native or ZERO_ADDRESS, self._now())
        return await read_funding(coin, wallets)

    async def launches_by(self, deployer: str) -> Sequence[Launch]:
        return await read_launches_by(self.chain, self._sources, self._node, deployer)

    def _now(self, *, afresh: bool = False) -> HeadCache:
        is_new_question = self._question != self._sources.questions
        if afresh or is_new_question or self._moment is None or now() >= self._moment.end:
            self._moment, self._latest = HeadCache(self.chain, self._node), {}
            self._question = self._sources.questions
        return self._moment

    async def _tokens_of_pool(
        self, moment: HeadCache, address: str, assets: tuple[str, str]
    ) -> tuple[str, ...]:
        """Nothing unless a venue vouches for the pool: else a trap could name a good token
        and borrow its verdict."""
        snapshot, tokens = await moment.snapshot(), await self._traded(assets)
        vouched, _ = await asyncio.gather(
            asyncio.gather(*(venue.has_pool(snapshot, address, assets) for venue in self._venues)),
            asyncio.gather(*(self._begin(moment, token) for token in tokens if len(tokens) == 1)),
        )
        return tokens if any(vouched) else ()

    async def _unpaired(self, snapshot: Snapshot, address: str, otherwise: AddressKind) -> Identity:
        """A v4 pool's id or a launch curve leads to its token."""
        logs = PoolLogs(log_reader(self._sources, self.chain))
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

    async def _begin(self, moment: HeadCache, token: str) -> None:
        probe = self._new_probe(token, moment)
        with suppress(UnreadableError):
            with closing(probe):
                await prepare_sale(probe)
            self._begun[token] = probe.borrow()

    def _new_probe(self, token: str, moment: HeadCache) -> EvmProbe:
        return EvmProbe(token, moment, self._sources, self._venues)


def _without(assets: tuple[str, ...], quotes: Collection[str]) -> tuple[str, ...]:
    return tuple(asset for asset in assets if asset not in quotes) or assets
