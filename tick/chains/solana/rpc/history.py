"""The calls that read an address's transactions: the standard ones, and Helius's faster one."""

import math
from collections.abc import Mapping
from typing import Any, TypeVar

from async_lru import alru_cache
from pydantic import TypeAdapter

from tick.chains.solana.rpc.node import SolanaNode
from tick.chains.solana.rpc.plan import HISTORY
from tick.chains.solana.rpc.provider import NEEDS_HELIUS, ONE_CHECK_SECONDS, NotOfferedError
from tick.chains.solana.rpc.transaction import Signature, Time
from tick.domain.unread import Unread
from tick.sources.errors import RateLimitError, UpstreamError
from tick.sources.hub import Sources
from tick.sources.jsonrpc import NODE, RpcError
from tick.sources.limiter import Priority
from tick.sources.shape import Shape
from tick.sources.transient_failures import record_failure

T = TypeVar("T")
SIGNATURES_PER_PAGE = 1000
CONFIRMED = {"commitment": "confirmed"}
IN_FULL = {"encoding": "json", "maxSupportedTransactionVersion": 1, **CONFIRMED}
TOO_SLOW = Unread("the standard calls read too few transactions in the time", NEEDS_HELIUS)
_SMALL_PAGE = 100
_INVALID_REQUEST, _INVALID_PARAMS = -32600, -32602


class Listed(Shape):
    signature: Signature
    slot: int
    err: Any
    block_time: Time | None = None


class Page(Shape):
    data: list[Any]
    """Left unchecked, since checking hundreds belongs off the event loop."""
    pagination_token: str | None = None


_LISTED, _PAGE, _SLOT = TypeAdapter(list[Listed]), TypeAdapter(Page), TypeAdapter(int)
_ROW: TypeAdapter[dict[str, Any] | None] = TypeAdapter(dict[str, Any] | None)


class SolanaHistory:
    def __init__(self, sources: Sources) -> None:
        self.node = sources.client(SolanaNode)
        self._largest_page = SIGNATURES_PER_PAGE
        # The readers of one check keep different parts of the same transactions.
        self.transaction = alru_cache(maxsize=256, ttl=60)(self._transaction)

    def allowance(self) -> float:
        """How many more transactions can be read within the deadline."""
        return math.inf if self.node.offers(HISTORY) else self.node.allowance("getTransaction")

    async def signatures(self, address: str, before: str | None = None) -> list[Listed]:
        """Newest first, with the failed ones."""
        config = {"limit": SIGNATURES_PER_PAGE, **CONFIRMED}
        params = [address, config | {"before": before} if before else config]
        return await self._call("getSignaturesForAddress", params, _LISTED)

    async def _transaction(self, signature: str) -> dict[str, Any]:
        if row := await self._call("getTransaction", [signature, IN_FULL], _ROW):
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
            raise UpstreamError(TOO_SLOW.cause, TOO_SLOW.remedy) from None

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
    ) -> Page:
        """Whole successful transactions. NotOfferedError means that the standard calls remain."""
        config = {
            "transactionDetails": "full",
            "sortOrder": order,
            "limit": (asked := min(limit, self._largest_page)),
            "filters": {"status": "succeeded", **filters},
            **({"paginationToken": after} if after else {}),
            **IN_FULL,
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
