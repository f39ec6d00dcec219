"""The times of many blocks, from a few requests."""

import asyncio
from bisect import bisect_left
from collections.abc import Mapping

from tick.chains.evm.rpc.records import EvmRecords

_EVEN_SAMPLES = 24


async def block_times(records: EvmRecords, blocks: Mapping[int, int | None]) -> dict[int, int]:
    """Return the timestamp of each of `blocks`, which maps blocks to timestamps already known.

    Missing ones are interpolated between a sample that is read. The sample is densest at the start,
    where the seconds after a launch matter.
    """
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
