"""Sanction and scam lists, from their publishers."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import partial

from pydantic import Field, TypeAdapter

from tick.config.chain import Chain
from tick.domain.exposure import AddressList
from tick.sources.base import ApiModel, Sources
from tick.sources.transport import Reply, Request, malformed_reply

_OFAC, _SCAMSNIFFER = "OFAC's sanctions list", "ScamSniffer's scam list"
# Both are published once a day.
_CACHE_SECONDS = 6 * 3_600
# OFAC files an address under the asset that it was seen with, whatever the chain.
_ASSETS = {"evm": ("ETH", "USDT", "USDC", "ARB", "BSC", "ETC"), "solana": ("SOL", "USDT", "USDC")}
_ADDRESSES = TypeAdapter(list[str])


class _Scams(ApiModel):
    address: list[str] = Field(min_length=1)


class AddressLists:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def offered(self, family: str) -> list[str]:
        """Return the names of the lists that cover this family of chains and are switched on."""
        names = ("ofac", "scamsniffer") if family == "evm" else ("ofac",)
        return [name for name in names if self._sources.has(name)]

    def loaders(self, chain: Chain) -> list[Callable[[], Awaitable[AddressList]]]:
        """Return a function that loads each list that covers the chain and is switched on."""
        return [partial(self.load, name, chain.family) for name in self.offered(chain.family)]

    async def load(self, name: str, family: str) -> AddressList:
        fetch = self._sources.transport.fetch
        if name == "scamsniffer":
            request = Request(self._sources.upstream(name, _SCAMSNIFFER), "/all.json")
            return await fetch(request, _scams, cache_seconds=_CACHE_SECONDS)
        upstream = self._sources.upstream(name, _OFAC)
        requests = (Request(upstream, f"/sanctioned_addresses_{a}.json") for a in _ASSETS[family])
        parts = await asyncio.gather(
            *(fetch(request, _sanctions, cache_seconds=_CACHE_SECONDS) for request in requests)
        )
        addresses = frozenset[str]().union(*(part.addresses for part in parts))
        # An empty file would clear everyone. Nearly all EVM addresses are in the ETH file.
        if not (parts[0].addresses if family == "evm" else addresses):
            raise malformed_reply(_OFAC)
        return replace(parts[0], addresses=addresses)


def _sanctions(reply: Reply) -> AddressList:
    reply.raise_for_status()
    return _list(reply, _ADDRESSES.validate_json(reply.body), sanctions=True)


def _scams(reply: Reply) -> AddressList:
    reply.raise_for_status()
    return _list(reply, _Scams.model_validate_json(reply.body).address, sanctions=False)


def _list(reply: Reply, entries: Iterable[str], *, sanctions: bool) -> AddressList:
    modified = reply.headers.get("last-modified")
    return AddressList(
        reply.upstream.title,
        sanctions,
        frozenset(entry.lower() if entry.startswith("0x") else entry for entry in entries),
        datetime.now(UTC).replace(microsecond=0),
        parsedate_to_datetime(modified) if modified else None,
    )
