"""Lets the reads of many mints share their requests, which is what a plan counts."""

import asyncio
from collections.abc import Sequence

from tick.chains.solana.rpc.client import Accounts, SolanaRpc
from tick.sources.base import Sources

_GATHER_SECONDS = 0.002


class SharedRequests(SolanaRpc):
    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._wanted: list[str] = []
        self._next: asyncio.Task[Accounts] | None = None

    async def accounts(self, addresses: Sequence[str], *, head: int | None = None) -> Accounts:
        if head is not None:
            return await super().accounts(addresses, head=head)
        self._wanted += addresses
        self._next = self._next or asyncio.create_task(self._read_wanted())
        read = await asyncio.shield(self._next)
        return Accounts(read.slot, {key: read.found[key] for key in addresses if key in read.found})

    async def _read_wanted(self) -> Accounts:
        await asyncio.sleep(_GATHER_SECONDS)
        wanted, self._wanted, self._next = self._wanted, [], None
        return await super().accounts(wanted)
