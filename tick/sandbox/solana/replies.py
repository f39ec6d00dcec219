"""The shapes that the front's methods share."""

from base64 import b64encode
from collections.abc import Mapping
from typing import Any

from solders.account import Account

from tick.chains.solana.addresses import TOKEN_PROGRAMS, key_bytes
from tick.chains.solana.rpc import client as solana_rpc
from tick.chains.solana.token_accounts import Mint, TokenAccount, read_mint, read_token_account
from tick.sandbox.solana.engine import Engine
from tick.sandbox.solana.receipt import Json as Json

INVALID_PARAMS = -32602
_API_VERSION = "3.1.13"
_RENT_EXEMPT = 2**64 - 1


class RefusalError(Exception):
    """Becomes the reply's `error`."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def at_slot(engine: Engine, value: Any) -> Json:
    return {"context": {"apiVersion": _API_VERSION, "slot": engine.clock.slot}, "value": value}


def encoded(account: Account | None, config: Mapping[str, Any] | None) -> Json | None:
    config = config or {}
    if config.get("encoding") != "base64":
        raise RefusalError(INVALID_PARAMS, "Invalid params: the sandbox encodes only base64")
    if account is None or not account.lamports:
        return None
    data = account.data
    part = config.get("dataSlice") or {"offset": 0, "length": len(data)}
    return {
        "data": [b64encode(data[part["offset"] :][: part["length"]]).decode(), "base64"],
        "executable": account.executable,
        "lamports": account.lamports,
        "owner": str(account.owner),
        "rentEpoch": _RENT_EXEMPT,
        "space": len(data),
    }


def _as_read(account: Account) -> solana_rpc.AccountInfo:
    """As Tick's decoders take it."""
    return solana_rpc.AccountInfo.model_construct(owner=str(account.owner), data=account.data)


def mint_at(engine: Engine, address: str) -> Mint | None:
    account = engine.account(address)
    return read_mint(_as_read(account)) if account else None


def holdings(
    engine: Engine, *, mint: str | None = None, owner: str | None = None, program: str | None = None
) -> dict[str, TokenAccount]:
    """The token accounts that match, in the order of their addresses."""
    start = b"" if mint is None else key_bytes(mint)
    signer = b"" if owner is None else key_bytes(owner)
    # Decoding every account of a crowded chain would take most of a request's time.
    accounts = {
        address: _as_read(raw)
        for token_program in ([program] if program else TOKEN_PROGRAMS)
        for address, raw in engine.accounts_of(token_program).items()
        if raw.data.startswith(start) and raw.data.startswith(signer, 32)
    }
    decoded = ((address, read_token_account(accounts[address])) for address in sorted(accounts))
    return {address: holding for address, holding in decoded if holding}
