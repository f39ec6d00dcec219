"""Finds the block in which something became true, from a node's old state."""

import asyncio
from collections.abc import Awaitable, Callable

from tick.domain.unread import Unread, UnreadableError
from tick.sources.jsonrpc import NODE

BlockPredicate = Callable[[int], Awaitable[bool]]

NO_OLD_STATE = Unread(f"{NODE} does not keep old state", "The operator can name an archive node.")
_ROUNDS = 12
_AGE_STEP = 4
_LEAST_DEPTH = 8
"""Every node keeps the state of at least this many recent blocks."""
_FINE_STEP, _FINE_PROBES = 1.37, 24


async def result_at(test: BlockPredicate, block: int) -> bool | None:
    """Return the result of `test` at `block`, or None if the node does not answer."""
    try:
        return await test(block)
    except UnreadableError:
        return None


async def first_block(test: BlockPredicate, head: int, probes: int) -> int | None:
    """Find the first block at which `test` holds, given that it holds from there up to `head`.

    Each round trip tests `probes` blocks. Returns None if the node lacks the state needed.
    """
    low, high, is_low_known = -1, head, True
    # Most of what Tick looks for is recent, so the first probes are densest near the head.
    blocks = {max(0, head - _AGE_STEP**power) for power in range(head.bit_length() // 2 + 2)}
    for round_ in range(_ROUNDS):
        asked = sorted(block for block in blocks if low < block < high)
        replies = await asyncio.gather(*(result_at(test, block) for block in asked))
        answers = dict(zip(asked, replies, strict=True))
        high = min((block for block in asked if answers[block]), default=high)
        before = [block for block in asked if block < high]
        if denied := [block for block in before if answers[block] is False]:
            low, is_low_known = denied[-1], True
        elif before and (low < 0 or not is_low_known):
            low, is_low_known = before[-1], False
        elif before and len(before) == len(asked):
            return None
        if high - low == 1 or (round_ and not is_low_known):
            return high if is_low_known else None
        blocks = {low + (high - low) * step // (probes + 1) for step in range(1, probes + 1)}
    return None


async def _oldest_answered(test: BlockPredicate, head: int) -> int:
    """Return roughly the oldest block at which `test` gets an answer, or zero if all do.

    One batch finds the usual pruning windows, and a second finds a deeper one.
    """
    oldest = head
    for powers in (range(_FINE_PROBES), range(_FINE_PROBES, 2 * _FINE_PROBES)):
        depths = (int(_LEAST_DEPTH * _FINE_STEP**power) for power in powers)
        # Block one is the test, because even pruned nodes keep the state of block zero.
        blocks = sorted({1, *(head - depth for depth in depths if depth < head)})
        answers = await asyncio.gather(*(result_at(test, block) for block in blocks))
        kept = [block for block, told in zip(blocks, answers, strict=True) if told is not None]
        if 1 in kept:
            return 0
        oldest = min(kept, default=oldest)
        if len(kept) < max(1, len(blocks) - 1):
            break
    return oldest
