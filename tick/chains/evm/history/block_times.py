"""The times of many blocks, from a few requests."""

import asyncio
from bisect import bisect_left
from collections.abc import Mapping

from tick.chains.evm.rpc.records import EvmRecords

_EVEN_SAMPLES = 24


async def block_times(records: EvmRecords, blocks: Mapping[int, int | None]) -> dict[int, int]:
    """`blocks` has the times that their logs gave. Of the others a sample is read, thickest at
    the start, where a launch's seconds matter; the rest lie on the lines between."""
    times = {block: time for block, time in blocks.items() if time}
    missing = sorted(blocks.keys() - times.keys())
    count = len(missing)
    places = {count - 1, *range(0, count, count // (2 * _EVEN_SAMPLES) * 2 + 1)}
    places |= {int(1.5**power) for power in range(_EVEN_SAMPLES)}
    sample = [missing[place] for place in places if 0 <= place < count]
    times |= zip(sample, await asyncio.gather(*map(records.time, sample)), strict=True)
    known = sorted(times)
    for block in missing:
        if block not in times:
            place = bisect_left(known, block)
            before, after = known[place - 1], known[place]
            passed = (times[after] - times[before]) * (block - before) // (after - before)
            times[block] = times[before] + passed
    return times
