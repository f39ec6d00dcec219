"""The calls that read an address's transactions: the standard ones, and Helius's faster one."""

import asyncio
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from async_lru import alru_cache
from pydantic import TypeAdapter

from tick.chains.solana.rpc.node import NEEDS_HELIUS, ONE_CHECK_SECONDS, NotOfferedError, SolanaNode
from tick.chains.solana.rpc.plan import HISTORY
from tick.chains.solana.rpc.transaction import RawTransaction, Signature, Time
from tick.domain.activity import TOO_ACTIVE
from tick.domain.unread import TIMED_OUT, Unread, UnreadableError
from tick.sources import deadline as clock
from tick.sources.base import ApiModel, Sources
from tick.sources.errors import RateLimitError, UpstreamError
from tick.sources.jsonrpc import NODE, RpcError
from tick.sources.limiter import Priority
from tick.sources.transient_failures import record_failure
from tick.sources.transport import malformed_reply

T = TypeVar("T")

RECENT_ONLY = Unread("the node keeps only recent history", NEEDS_HELIUS)
# A small first page answers most wallets, and leaves something in hand if the next is late.
_FIRST_PAGE = 200


SIGNATURES_PER_PAGE = 1000
CONFIRMED = {"commitment": "confirmed"}
FULL_TRANSACTION = {"encoding": "json", "maxSupportedTransactionVersion": 1, **CONFIRMED}
TOO_SLOW = Unread("the standard calls read too few transactions in the time", NEEDS_HELIUS)
_SMALL_PAGE = 100
_INVALID_REQUEST, _INVALID_PARAMS = -32600, -32602


class SignatureInfo(ApiModel):
    signature: Signature
    slot: int
    err: Any
    block_time: Time | None = None


class HistoryPage(ApiModel):
    data: list[Any]
    """Left unchecked, since checking hundreds belongs off the event loop."""
    pagination_token: str | None = None


_LISTED, _PAGE, _SLOT = TypeAdapter(list[SignatureInfo]), TypeAdapter(HistoryPage), TypeAdapter(int)
_ROW: TypeAdapter[dict[str, Any] | None] = TypeAdapter(dict[str, Any] | None)


class TransactionClient:
    def __init__(self, sources: Sources) -> None:
        self.node = sources.client(SolanaNode)
        self._largest_page = SIGNATURES_PER_PAGE
        # The readers of one check keep different parts of the same transactions.
        self.transaction = alru_cache(maxsize=256, ttl=60)(self._transaction)

    def allowance(self) -> float:
        """How many more transactions can be read within the deadline."""
        return math.inf if self.node.offers(HISTORY) else self.node.allowance("getTransaction")

    async def signatures(self, address: str, before: str | None = None) -> list[SignatureInfo]:
        """Newest first, with the failed ones."""
        config = {"limit": SIGNATURES_PER_PAGE, **CONFIRMED}
        params = [address, config | {"before": before} if before else config]
        return await self._call("getSignaturesForAddress", params, _LISTED)

    async def _transaction(self, signature: str) -> dict[str, Any]:
        if row := await self._call("getTransaction", [signature, FULL_TRANSACTION], _ROW):
            return row
        record_failure()
        raise UpstreamError(f"{NODE} lists a transaction that it does not have")

    async def _call(self, method: str, params: list[Any], shape: TypeAdapter[T]) -> T:
        try:
            return await self.node.call(method, params, shape, priority=Priority.BULK)
        except RateLimitError:
            if self.node.offers(HISTORY):
                raise
            # Asking again would meet the same limit.
            raise UpstreamError.of(TOO_SLOW) from None

    async def first_slot(self) -> int:
        """The oldest that the node keeps."""
        return await self.node.call("getFirstAvailableBlock", [], _SLOT, priority=Priority.BULK)

    async def page(
        self,
        address: str,
        order: str,
        limit: int,
        after: str | None,
        filters: Mapping[str, Any],
        priority: Priority = Priority.BULK,
    ) -> HistoryPage:
        """Whole successful transactions. NotOfferedError means that the standard calls remain."""
        config = {
            "transactionDetails": "full",
            "sortOrder": order,
            "limit": (asked := min(limit, self._largest_page)),
            "filters": {"status": "succeeded", **filters},
            **({"paginationToken": after} if after else {}),
            **FULL_TRANSACTION,
        }
        try:
            return await self.node.call(
                HISTORY,
                [address, config],
                _PAGE,
                alone=True,
                priority=priority,
                transactions=lambda page: len(page.data),
            )
        except UpstreamError as error:
            code = error.code if isinstance(error, RpcError) else None
            # Helius documents both a hundred and a thousand as the most.
            if code == _INVALID_PARAMS and asked > _SMALL_PAGE:
                self._largest_page = _SMALL_PAGE
                return await self.page(address, order, limit, after, filters, priority)
            # Providers turn away a method that they lack with all kinds of status and code.
            if code in (_INVALID_REQUEST, _INVALID_PARAMS):
                self.node.remember_refusal(HISTORY)
            elif code is None and " refused " in error.unread.cause:
                self.node.remember_refusal(HISTORY, ONE_CHECK_SECONDS)
            else:
                raise
            raise NotOfferedError from None


async def read_latest(
    calls: TransactionClient,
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


async def read_one(
    calls: TransactionClient, signature: str, parse: Callable[[RawTransaction], T]
) -> T:
    def checked(raw: RawTransaction) -> T:
        if raw.signature != signature:
            raise malformed_reply(NODE)
        return parse(raw)

    return parsed([await calls.transaction(signature)], checked)[0]


def parsed(rows: Iterable[Any], parse: Callable[[RawTransaction], T]) -> list[T]:
    try:
        return [parse(RawTransaction.model_validate(row)) for row in rows]
    except ValueError:
        raise malformed_reply(NODE) from None
