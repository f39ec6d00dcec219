"""Solana's standard RPC methods. Accounts always come as raw bytes."""

import asyncio
from base64 import b64decode
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter

from tick.config.chain import SOLANA
from tick.sources.hub import Sources
from tick.sources.jsonrpc import NODE, JsonRpc
from tick.sources.transport import misshapen

T = TypeVar("T")
_KEYS_PER_CALL = 100
_CONFIRMED = {"commitment": "confirmed"}
_ENCODED = TypeAdapter(tuple[str, Literal["base64"]])


def _decoded(data: object) -> bytes:
    return b64decode(_ENCODED.validate_python(data)[0], validate=True)


class Account(BaseModel, frozen=True):
    owner: str
    """The program that owns it."""
    data: Annotated[bytes, BeforeValidator(_decoded)]
    executable: bool = False
    space: int | None = None
    """The length of all its data, of which `data` may be only the head."""


@dataclass(frozen=True)
class Accounts:
    slot: int
    found: dict[str, Account]
    """By address. An address without an account is left out."""


class _Context(BaseModel):
    slot: int


class _AtSlot(BaseModel, Generic[T]):
    context: _Context
    value: T


class _Keyed(BaseModel):
    pubkey: str
    account: Account


class _EpochInfo(BaseModel):
    epoch: int = Field(ge=0)


_MULTIPLE = TypeAdapter(_AtSlot[list[Account | None]])
_KEYED = TypeAdapter(_AtSlot[list[_Keyed]])
_EPOCH_INFO = TypeAdapter(_EpochInfo)


class SolanaRpc:
    def __init__(self, sources: Sources) -> None:
        self._rpc = JsonRpc(sources.settings.chains[SOLANA], sources.transport)

    async def accounts(self, addresses: Sequence[str], *, head: int | None = None) -> Accounts:
        """One or more accounts; up to a hundred are read at one slot. `head` asks for only their
        first bytes, since an account that a stranger names can hold ten megabytes."""
        keys = list(dict.fromkeys(addresses))
        pages = await asyncio.gather(
            *(
                self._page(keys[start : start + _KEYS_PER_CALL], head)
                for start in range(0, len(keys), _KEYS_PER_CALL)
            )
        )
        found = {address: account for page in pages for address, account in page.found.items()}
        return Accounts(min(page.slot for page in pages), found)

    async def token_accounts_of(self, owner: str, program: str) -> Accounts:
        params = [owner, {"programId": program}, _encoding(None)]
        reply = await self._rpc.call("getTokenAccountsByOwner", params, _KEYED)
        return Accounts(reply.context.slot, {row.pubkey: row.account for row in reply.value})

    async def epoch(self) -> int:
        return (await self._rpc.call("getEpochInfo", [_CONFIRMED], _EPOCH_INFO)).epoch

    async def _page(self, keys: list[str], head: int | None) -> Accounts:
        reply = await self._rpc.call("getMultipleAccounts", [keys, _encoding(head)], _MULTIPLE)
        if len(reply.value) != len(keys):
            raise misshapen(NODE)
        found = {key: account for key, account in zip(keys, reply.value, strict=True) if account}
        if any(_is_cut_off(account, head) for account in found.values()):
            raise misshapen(NODE)
        return Accounts(reply.context.slot, found)


def _encoding(head: int | None) -> dict[str, Any]:
    part = {} if head is None else {"dataSlice": {"offset": 0, "length": head}}
    return {"encoding": "base64", **_CONFIRMED, **part}


def _is_cut_off(account: Account, head: int | None) -> bool:
    """A mint cut between two extensions would pass for a whole one that lacks the rest."""
    size = account.space or 0
    return len(account.data) < min(size, head or size)
