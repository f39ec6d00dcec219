"""Solana's standard RPC methods. Accounts always come as raw bytes."""

import asyncio
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Any, Generic, Literal, TypeVar

from async_lru import alru_cache
from base58 import b58encode
from cachetools import TTLCache
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, TypeAdapter
from solders.pubkey import Pubkey

from tick.chains.solana.rpc.account_batching import KEYS_PER_CALL, AccountBatcher, Keys
from tick.chains.solana.rpc.history import CONFIRMED, FULL_TRANSACTION, SignatureInfo
from tick.chains.solana.rpc.node import REMEMBER_SECONDS, SolanaNode
from tick.chains.solana.rpc.plan import PAGED_SCAN, SCAN
from tick.chains.solana.rpc.transaction import RawTransaction
from tick.domain.unread import Unread
from tick.sources.base import Sources
from tick.sources.jsonrpc import NODE, RpcError
from tick.sources.limiter import Priority
from tick.sources.transport import malformed_reply

T = TypeVar("T")
UPSTREAM = "solana rpc"
LARGEST_LISTED = 20
ROWS_PER_PAGE = 1000
_LISTED_PER_SUCCESS = 10
# A page covers this many of the program's accounts before the filters, and costs a credit.
_SCANNED_PER_PAGE, _MOST_SCAN_PAGES = 10_000, 8
_PARTLY_SCANNED = Unread(
    f"a venue has more accounts than {NODE} will search", "Check it elsewhere before you trade."
)
_ENCODED = TypeAdapter(tuple[str, Literal["base64"]])


def _decoded(data: object) -> bytes:
    return b64decode(_ENCODED.validate_python(data)[0], validate=True)


_Address = Annotated[str, AfterValidator(lambda text: str(Pubkey.from_string(text)))]


class AccountInfo(BaseModel, frozen=True):
    owner: str
    """The program that owns it."""
    data: Annotated[bytes, BeforeValidator(_decoded)]
    executable: bool = False
    lamports: int = 0
    space: int | None = None
    """The length of all its data, of which `data` may be only the head."""


@dataclass(frozen=True)
class Accounts:
    slot: int
    found: dict[str, AccountInfo]
    """By address. An address without an account is left out."""


@dataclass(frozen=True)
class ProgramScan:
    found: dict[str, AccountInfo]
    """By address."""
    unread: Unread | None = None
    """Why there may be more."""


class IndexedAccount(BaseModel):
    """A token account, as Helius's index has it."""

    address: _Address
    owner: _Address
    amount: int = Field(ge=0)
    frozen: bool = False


class Simulation(BaseModel):
    err: Any
    logs: list[str] | None = None


class _Ranked(BaseModel):
    address: _Address


class _Page(BaseModel):
    token_accounts: list[IndexedAccount]


class _ScanPage(BaseModel):
    accounts: list[Any]
    next: str | None = Field(alias="paginationKey")


class _Context(BaseModel):
    slot: int


class _AtSlot(BaseModel, Generic[T]):
    context: _Context
    value: T


class _Keyed(BaseModel):
    pubkey: str
    account: AccountInfo


class _EpochInfo(BaseModel):
    epoch: int = Field(ge=0)


_MULTIPLE = TypeAdapter(_AtSlot[list[AccountInfo | None]])
_KEYED = TypeAdapter(_AtSlot[list[_Keyed]])
_UNCHECKED = TypeAdapter(list[Any])
_LARGEST = TypeAdapter(_AtSlot[list[_Ranked]])
_SIGNATURES = TypeAdapter(list[SignatureInfo])
_TRANSACTION: TypeAdapter[RawTransaction | None] = TypeAdapter(RawTransaction | None)
_PAGE = TypeAdapter(_Page)
_SCAN_PAGE = TypeAdapter(_ScanPage)
_SIMULATION = TypeAdapter(_AtSlot[Simulation])
_EPOCH_INFO = TypeAdapter(_EpochInfo)


class SolanaRpc:
    def __init__(self, sources: Sources, *, always_batch: bool = False) -> None:
        """Concurrent account reads share requests where the node has a rate limit.

        With `always_batch`, reads of whole accounts do so on any node. That suits a caller that
        reads many mints at once, since a plan counts requests.
        """
        self._always_batch = always_batch
        self._node = sources.client(SolanaNode)
        self._batcher = cache(lambda head: AccountBatcher(partial(self._read_page, head)))
        # The several checks of one wallet ask within a moment of each other.
        self.token_accounts_of = alru_cache(maxsize=16, ttl=1)(self._token_accounts_of)
        self._paged: TTLCache[str, bool] = TTLCache(64, REMEMBER_SECONDS)
        """The programs that the node scans only in pages."""

    async def accounts(self, addresses: Sequence[str], *, head: int | None = None) -> Accounts:
        """One or more accounts; up to a hundred are read at one slot. `head` asks for only their
        first bytes, since an account that a stranger names can hold ten megabytes."""
        keys = list(dict.fromkeys(addresses))
        pages = await asyncio.gather(
            *(
                self._page(keys[start : start + KEYS_PER_CALL], head)
                for start in range(0, len(keys), KEYS_PER_CALL)
            )
        )
        found = {address: account for page in pages for address, account in page.found.items()}
        return Accounts(min(page.slot for page in pages), found)

    async def _token_accounts_of(self, owner: str, program: str) -> Accounts:
        return await self._by_owner(owner, {"programId": program}, Priority.VERDICT)

    async def holdings_in(self, mint: str, owner: str) -> Accounts:
        return await self._by_owner(owner, {"mint": mint}, Priority.BULK)

    async def largest_accounts(self, mint: str, priority: Priority = Priority.VERDICT) -> list[str]:
        """Token accounts, not owners, and empty ones too."""
        params = [mint, CONFIRMED]
        reply = await self._node.call(
            "getTokenLargestAccounts", params, _LARGEST, alone=True, priority=priority
        )
        return [row.address for row in reply.value]

    async def indexed_accounts(
        self, mint: str, page: int, *, empty_too: bool = False
    ) -> list[IndexedAccount]:
        """Helius only. Pages count from one, and are in no order of size."""
        params: dict[str, Any] = {"mint": mint, "page": page, "limit": ROWS_PER_PAGE}
        params |= {"options": {"showZeroBalance": True}} if empty_too else {}
        return (await self._node.call("getTokenAccounts", params, _PAGE, alone=True)).token_accounts

    def scans_within(self, seconds: float) -> float:
        return self._node.provider.allowance(SCAN, seconds)

    async def scan(
        self,
        program: str,
        holding: Mapping[int, bytes],
        part: range | None = None,
        *,
        size: int | None = None,
        priority: Priority = Priority.BULK,
    ) -> ProgramScan:
        """The program's accounts that hold these bytes at these offsets, and have this size.
        `part` asks for only those of their bytes."""
        filters: list[Any] = [{"dataSize": size}] if size else []
        for offset, wanted in holding.items():
            filters.append({"memcmp": {"offset": offset, "bytes": b58encode(wanted).decode()}})
        config = _encoding(part) | {"filters": filters}
        if program not in self._paged:
            try:
                rows = await self._node.call(
                    SCAN, [program, config], _UNCHECKED, alone=True, priority=priority
                )
                return ProgramScan(await asyncio.to_thread(_by_address, rows))
            except RpcError as error:
                if PAGED_SCAN.lower() not in error.said.lower():
                    raise
                self._paged[program] = True
        return await self._scan_pages(program, config | {"limit": _SCANNED_PER_PAGE}, priority)

    async def latest_transactions(self, address: str, count: int) -> list[RawTransaction]:
        """A few successful ones, read ahead of the bulk reads of a history."""
        params = [address, CONFIRMED | {"limit": count * _LISTED_PER_SUCCESS}]
        rows = await self._node.call("getSignaturesForAddress", params, _SIGNATURES)
        wanted = [row.signature for row in rows if row.err is None][:count]
        found = await asyncio.gather(
            *(
                self._node.call("getTransaction", [each, FULL_TRANSACTION], _TRANSACTION)
                for each in wanted
            )
        )
        return [transaction for transaction in found if transaction]

    async def simulate(self, unsigned: bytes) -> Simulation:
        config = _encoding() | {"sigVerify": False, "replaceRecentBlockhash": True}
        params = [b64encode(unsigned).decode(), config]
        return (await self._node.call("simulateTransaction", params, _SIMULATION)).value

    async def epoch(self) -> int:
        return (await self._node.call("getEpochInfo", [CONFIRMED], _EPOCH_INFO)).epoch

    async def _scan_pages(
        self, program: str, config: dict[str, Any], priority: Priority
    ) -> ProgramScan:
        """An empty page is not the end."""
        found: dict[str, AccountInfo] = {}
        for _ in range(_MOST_SCAN_PAGES):
            params = [program, config]
            page = await self._node.call(
                PAGED_SCAN, params, _SCAN_PAGE, alone=True, priority=priority
            )
            found |= await asyncio.to_thread(_by_address, page.accounts)
            if page.next is None:
                return ProgramScan(found)
            config = config | {"paginationKey": page.next}
        return ProgramScan(found, _PARTLY_SCANNED)

    async def _by_owner(self, owner: str, which: dict[str, str], priority: Priority) -> Accounts:
        params = [owner, which, _encoding()]
        reply = await self._node.call("getTokenAccountsByOwner", params, _KEYED, priority=priority)
        return Accounts(reply.context.slot, {row.pubkey: row.account for row in reply.value})

    async def _page(self, keys: list[str], head: int | None) -> Accounts:
        if self._node.provider.rate or (self._always_batch and head is None):
            page = await self._batcher(head).read(keys)
        else:
            page = await self._read_page(head, lambda: keys)
        return Accounts(page.slot, {key: page.found[key] for key in keys if key in page.found})

    async def _read_page(self, head: int | None, keys: Keys) -> Accounts:
        config = _encoding(None if head is None else range(head))
        reply = await self._node.call("getMultipleAccounts", lambda: [keys(), config], _MULTIPLE)
        if len(reply.value) != len(asked := keys()):
            raise malformed_reply(NODE)
        found = {key: account for key, account in zip(asked, reply.value, strict=True) if account}
        if any(_is_cut_off(account, head) for account in found.values()):
            raise malformed_reply(NODE)
        return Accounts(reply.context.slot, found)


def _encoding(part: range | None = None) -> dict[str, Any]:
    cut = {} if part is None else {"dataSlice": {"offset": part.start, "length": len(part)}}
    return {"encoding": "base64", **CONFIRMED, **cut}


def _by_address(rows: list[Any]) -> dict[str, AccountInfo]:
    try:
        return {row.pubkey: row.account for row in map(_Keyed.model_validate, rows)}
    except ValueError:
        raise malformed_reply(NODE) from None


def _is_cut_off(account: AccountInfo, head: int | None) -> bool:
    """A mint cut between two extensions would pass for a whole one that lacks the rest."""
    size = account.space or 0
    return len(account.data) < min(size, head or size)
