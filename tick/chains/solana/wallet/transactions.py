"""An address's latest transactions, each boiled down by `parse` to what its reader keeps."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from tick.chains.solana.history.parsing import parsed
from tick.chains.solana.rpc.history import SolanaHistory
from tick.chains.solana.rpc.node import NEEDS_HELIUS, NotOfferedError
from tick.chains.solana.rpc.transaction import RawTransaction
from tick.domain.activity import TOO_ACTIVE
from tick.domain.unread import TIMED_OUT, Unread, UnreadableError
from tick.sources import clock

T = TypeVar("T")

RECENT_ONLY = Unread("the node keeps only recent history", NEEDS_HELIUS)
# A small first page answers most wallets, and leaves something in hand if the next is late.
_FIRST_PAGE = 200


async def read_latest(
    calls: SolanaHistory,
    address: str,
    filters: Mapping[str, Any],
    parse: Callable[[RawTransaction], T],
    most: int,
    end: float,
    is_enough: Callable[[T], bool] = lambda _: False,
) -> tuple[list[T], Unread | None]:
    """By Helius's history call: newest first, and why they are not all. It raises only
    NotOfferedError, where the node lacks that call."""
    read: list[T] = []
    after = None
    try:
        async with asyncio.timeout(end - clock.now()):
            while len(read) < most:
                limit = most - len(read) if read else min(most, _FIRST_PAGE)
                page = await calls.page(address, "desc", limit, after, filters)
                read += await asyncio.to_thread(parsed, page.data, parse)
                after = page.pagination_token
                if not (page.data and after) or is_enough(read[-1]):
                    return read, None
    except NotOfferedError:
        raise
    except TimeoutError:
        return read, TOO_ACTIVE if read else TIMED_OUT
    except UnreadableError as error:
        return read, error.unread
    return read, TOO_ACTIVE
