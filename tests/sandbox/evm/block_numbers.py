"""Numbers anvil's blocks as a chain with a steady block time would.

Sixty days on Robinhood Chain are 52 million blocks, which anvil cannot mine. So each gap in time
between two mined blocks stands for as many empty ones. Contracts still see anvil's own numbers.
"""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple


class _Mined(NamedTuple):
    number: int
    time: int
    hash: str


class BlockNumbers:
    def __init__(self, rpc: Callable[..., Any], block_seconds: Fraction, first: int) -> None:
        self._rpc, self._block_seconds, self._first = rpc, block_seconds, first
        self._mined: list[_Mined] = []
        """Indexed by anvil's number."""
        self._lock = threading.Lock()

    @property
    def head(self) -> int:
        return self._mined[-1].number

    def refresh(self) -> None:
        """Take in the blocks that anvil has mined, or replaced, since the last call."""
        with self._lock:
            headers = [self._rpc("eth_getBlockByNumber", "latest", False)]
            height = int(headers[0]["number"], 16)
            if len(self._mined) == height + 1 and self._mined[-1].hash == headers[0]["hash"]:
                return
            mined = self._mined[:height]
            while height and not (
                len(mined) == height and mined[-1].hash == headers[-1]["parentHash"]
            ):
                height -= 1
                del mined[height:]
                headers.append(self._rpc("eth_getBlockByNumber", hex(height), False))
            for header in reversed(headers):
                time, number = int(header["timestamp"], 16), self._first
                if mined:
                    gap = (time - mined[-1].time) // self._block_seconds
                    number = mined[-1].number + max(1, gap)
                mined.append(_Mined(number, time, header["hash"]))
            self._mined = mined

    def from_anvil(self, height: int) -> int:
        return self._mined[height].number

    def to_anvil(self, number: int) -> int:
        """Return anvil's number for the last mined block at or before this one."""
        return max(0, bisect_right(self._mined, number, key=lambda block: block.number) - 1)

    def mined_within(self, blocks: range) -> range:
        """Return anvil's numbers for the mined blocks in this range."""
        start, stop = (
            bisect_left(self._mined, edge, key=lambda block: block.number)
            for edge in (blocks.start, blocks.stop)
        )
        return range(start, stop)

    def time_of(self, number: int) -> int:
        before = self._mined[self.to_anvil(number)]
        return max(0, before.time + int((number - before.number) * self._block_seconds))
