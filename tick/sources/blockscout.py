"""Blockscout's index of an EVM chain, through its keyed API. Addresses are in lower case."""

import math
from collections.abc import Awaitable, Callable, Mapping
from datetime import datetime
from functools import partial
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AfterValidator, AliasPath, BaseModel, Field, field_validator

from tick.config.chain import Chain
from tick.domain.unread import RETRY, Unread
from tick.sources.evm_logs import TOO_BUSY, LogQuery, LogScan, MinedLog
from tick.sources.hub import Sources
from tick.sources.shape import RawAmount, Shape
from tick.sources.transport import Reply, Request, UpstreamError

T = TypeVar("T")
S = TypeVar("S", bound=BaseModel)
UNKNOWN_STATUS = Unread(
    "Blockscout gives a transaction a status that Tick does not know",
    "Look the transaction up in a block explorer.",
)
Direction = Literal["to", "from"]
Cursor = Mapping[str, Any]

_TITLE = "Blockscout"
_BNB_CHAIN = 56
_MOST_PAGES = 3
_LOGS_PER_PAGE = 1_000
_Address = Annotated[str, Field(pattern=r"^0x[0-9a-fA-F]{40}$"), AfterValidator(str.lower)]


class Account(Shape):
    hash: _Address


class Holding(Shape):
    address: Account
    value: RawAmount | None


class _Movement(Shape):
    sender: Account = Field(alias="from")
    to: Account | None = None
    block_number: int | None
    timestamp: datetime | None

    @property
    def time(self) -> int | None:
        return int(self.timestamp.timestamp()) if self.timestamp else None


class IndexedTransaction(_Movement):
    hash: str
    position: int | None
    value: RawAmount
    status: str | None
    """Either "ok" or "error", None while pending, or a value that Tick does not know."""

    @property
    def may_have_paid(self) -> bool:
        """Whether it carries coin and its status leaves open if that arrived."""
        return bool(self.value) and self.status not in ("ok", "error")


class InternalTransfer(_Movement):
    transaction_hash: str
    transaction_index: int
    value: RawAmount
    success: bool


class TokenTransfer(_Movement):
    transaction_hash: str
    log_index: int
    token: _Address = Field(validation_alias=AliasPath("token", "address_hash"))
    value: RawAmount | None = Field(default=None, validation_alias=AliasPath("total", "value"))


class HeldToken(Shape):
    token: _Address = Field(validation_alias=AliasPath("token", "address_hash"))


class Page(Shape, Generic[T]):
    items: list[T]
    next_page_params: dict[str, Any] | None


class _Token(Shape):
    holders_count: RawAmount | None


class _Contract(Shape):
    creation_transaction_hash: str | None


class _Counters(Shape):
    transactions_count: RawAmount
    token_transfers_count: RawAmount


class _IndexedLog(MinedLog):
    @field_validator("topics", mode="before")
    @classmethod
    def _unpadded(cls, topics: list[str | None]) -> list[str]:
        return [topic for topic in topics if topic]


class _Logs(Shape):
    result: list[_IndexedLog]


class Blockscout:
    """A list comes fifty items a page. Pass its `next_page_params` as `after` for the next."""

    def __init__(self, chain: Chain, sources: Sources) -> None:
        self._chain_id = chain.chain_id
        self._sources = sources
        self._key = sources.settings.environment.blockscout_api_key

    @property
    def available(self) -> bool:
        return bool(self._key) and self._sources.has("blockscout") and self._chain_id != _BNB_CHAIN

    def offered_for(self, unread: Unread) -> Unread:
        """The same failure, with the key as its remedy where a key is all that is missing."""
        if self._key or self._chain_id == _BNB_CHAIN:
            return unread
        remedy = "The operator can set BLOCKSCOUT_API_KEY to read it."
        return Unread(unread.cause, f"{RETRY} {remedy}" if unread.remedy == RETRY else remedy)

    async def holders(self, token: str) -> Page[Holding]:
        """The largest, largest first."""
        return await self._get(Page[Holding], f"tokens/{token}/holders")

    async def holder_count(self, token: str) -> int | None:
        return (await self._get(_Token, f"tokens/{token}")).holders_count

    async def tokens_of(self, address: str, *, after: Cursor | None = None) -> Page[HeldToken]:
        """Its ERC-20 tokens, the most valuable first."""
        query = {**(after or {}), "type": "ERC-20"}
        return await self._get(Page[HeldToken], f"addresses/{address}/tokens", query)

    async def creation(self, contract: str) -> str | None:
        """The transaction's hash."""
        return (await self._get(_Contract, f"addresses/{contract}")).creation_transaction_hash

    async def dealings(self, address: str) -> int:
        """How many transactions and token transfers it has been party to."""
        counters = await self._get(_Counters, f"addresses/{address}/counters")
        return counters.transactions_count + counters.token_transfers_count

    async def transaction(self, transaction: str) -> IndexedTransaction:
        return await self._get(IndexedTransaction, f"transactions/{transaction}")

    async def transactions(
        self,
        address: str,
        direction: Direction | None = None,
        *,
        oldest_first: bool = False,
        after: Cursor | None = None,
    ) -> Page[IndexedTransaction]:
        order = {"sort": "block_number", "order": "asc"} if oldest_first else {}
        query = {**(after or {}), "filter": direction, **order}
        return await self._get(Page[IndexedTransaction], f"addresses/{address}/transactions", query)

    async def internal_transfers(
        self, address: str, direction: Direction | None = None, *, after: Cursor | None = None
    ) -> Page[InternalTransfer]:
        """Newest first."""
        path = f"addresses/{address}/internal-transactions"
        query = {**(after or {}), "filter": direction}
        return await self._get(Page[InternalTransfer], path, query, cost=40)

    async def token_transfers(
        self,
        address: str,
        direction: Direction | None = None,
        *,
        token: str | None = None,
        after: Cursor | None = None,
    ) -> Page[TokenTransfer]:
        """Of ERC-20 tokens, newest first."""
        path = f"addresses/{address}/token-transfers"
        query = {**(after or {}), "type": "ERC-20", "filter": direction, "token": token}
        return await self._get(Page[TokenTransfer], path, query, cost=30)

    async def logs(self, query: LogQuery, blocks: range) -> LogScan:
        """Oldest first. For one emitter or any, and one choice for each of the first two topics."""
        asked = query.over(blocks)
        first, second = asked["topics"]
        filters = {"address": asked.get("address"), "topic0": first, "topic1": second}
        filters |= {"topic0_1_opr": "and" if first else None, "module": "logs", "action": "getLogs"}
        logs: list[MinedLog] = []
        for _ in range(_MOST_PAGES):
            span = {"fromBlock": blocks[0], "toBlock": blocks[-1]}
            page = (await self._fetch(_Logs, "api", filters | span)).result
            logs += page
            if len(page) < _LOGS_PER_PAGE:
                return LogScan(logs)
            blocks = range(max(log.block for log in page), blocks.stop)
        return LogScan(logs, [blocks], TOO_BUSY)

    async def _get(
        self, shape: type[S], path: str, query: Mapping[str, Any] | None = None, cost: int = 20
    ) -> S:
        return await self._fetch(shape, f"api/v2/{path}", query, cost)

    async def _fetch(
        self, shape: type[S], path: str, query: Mapping[str, Any] | None = None, cost: int = 20
    ) -> S:
        key = self._key.get_secret_value() if self._key else ""
        request = Request(
            self._sources.upstream("blockscout", _TITLE, {"authorization": f"Bearer {key}"}),
            f"/{self._chain_id}/{path}",
            tuple((name, str(value)) for name, value in (query or {}).items() if value is not None),
            cost=cost,
        )
        return await self._sources.transport.fetch(request, partial(_parsed, shape))


async def whole_list(read: Callable[..., Awaitable[Page[T]]]) -> list[T]:
    """Follows the pages of a short list. A long one raises, since its end is out of reach."""
    items: list[T] = []
    after = None
    for _ in range(_MOST_PAGES):
        page = await read(after=after)
        items += page.items
        if not (after := page.next_page_params):
            return items
    raise UpstreamError("this wallet has too long a history", "Check it elsewhere.")


def _parsed(shape: type[S], reply: Reply) -> S:
    said = reply.body[:200].lower()
    if reply.status == 402 and b"out of credits" in said:
        raise UpstreamError(
            f"the {_TITLE} key is out of credits", "The operator can wait a day or raise its plan."
        )
    if reply.status in (401, 402, 403):
        raise UpstreamError(
            f"{_TITLE} refused access", "The operator should check BLOCKSCOUT_API_KEY and its plan."
        )
    if reply.status == 404 and b"network not supported" in said:
        raise UpstreamError(
            f"{_TITLE} does not index this chain", "The operator can name an archive node."
        )
    if reply.status == 404:
        raise UpstreamError(f"{_TITLE} has not indexed it yet")
    reset = reply.headers.get("x-ratelimit-reset", "")
    if reply.status == 429 and reset.isdecimal():
        raise UpstreamError(f"{_TITLE} is limiting requests", retry_in=math.ceil(int(reset) / 1000))
    reply.raise_for_status()
    return shape.model_validate(reply.json())
