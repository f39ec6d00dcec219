"""Hyperliquid's one endpoint, and the weight that each call to it spends."""

import asyncio
import json
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

from tick.domain.figure import Source
from tick.sources.errors import UpstreamError
from tick.sources.hub import Sources
from tick.sources.transport import Reply, Request

T = TypeVar("T")

_WEIGHTS = {"l2Book": 2, "clearinghouseState": 2, "spotClearinghouseState": 2, "userRole": 60}
_USUAL_WEIGHT = 20
_ROWS_PER_WEIGHT = 20
_HISTORIES = {"userFills", "fundingHistory", "userNonFundingLedgerUpdates"}
# Hyperliquid allows 1,200 a minute. The rest is for retries and for rows, charged afterwards.
_WEIGHT_A_MINUTE = 1_100
# Histories stop sooner, so that prices and positions still get through.
_WEIGHT_FOR_HISTORIES = 700


class Info:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._spent = 0

    async def ask(self, kind: str, read: Callable[[Any, Source], T], **fields: str | int) -> T:
        upstream = self._sources.upstream("hyperliquid", "Hyperliquid")
        weight = _WEIGHTS.get(kind, _USUAL_WEIGHT)
        limit = _WEIGHT_FOR_HISTORIES if kind in _HISTORIES else _WEIGHT_A_MINUTE
        if self._spent + weight > limit:
            raise UpstreamError(
                "Tick has used up what Hyperliquid lets it ask for now", "Try again in a minute."
            )
        self._spend(weight)
        request = Request(upstream, "/info", body=json.dumps({"type": kind, **fields}))
        parsed, rows = await self._sources.transport.fetch(
            request, partial(self._parse, kind, read)
        )
        self._spend(rows // _ROWS_PER_WEIGHT)
        return parsed

    def _parse(self, kind: str, read: Callable[[Any, Source], T], reply: Reply) -> tuple[T, int]:
        """With the number of rows that Hyperliquid charges for."""
        # Its answer to a name that it does not know, which no retry would change.
        if reply.status == 500 and reply.body.strip() == b"null":
            raise UpstreamError("Hyperliquid has no record of it")
        reply.raise_for_status()
        body = reply.json()
        source = Source(upstream="Hyperliquid", time=datetime.now(UTC))
        return read(body, source), len(body) if kind in _HISTORIES else 0

    def _spend(self, weight: int) -> None:
        self._spent += weight
        if weight > 0:
            asyncio.get_running_loop().call_later(60, self._spend, -weight)


def milliseconds(time: datetime) -> int:
    return int(time.timestamp()) * 1_000
