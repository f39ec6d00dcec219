"""Helius's DAS methods, for fungible tokens. They take named parameters."""

from typing import Any

from tick.chains.solana.addresses import key_bytes, metaplex_address
from tick.chains.solana.metadata import metadata_in_account, metadata_in_mint
from tick.sandbox.solana.engine import Engine
from tick.sandbox.solana.replies import Json, RefusalError, as_read, holdings, mint_at

_DAS_ERROR = -32000
_MOST_ROWS = 1000


def asset(engine: Engine, **params: Any) -> Json:
    address = _valid(params["id"])
    mint = mint_at(engine, address)
    if mint is None:
        raise RefusalError(_DAS_ERROR, "Database Error: RecordNotFound Error: Asset Not Found")
    metaplex = as_read(engine.account(metaplex_address(address)))
    names = metadata_in_mint(address, mint) or metadata_in_account(address, metaplex)
    token_info = {
        "supply": mint.supply,
        "decimals": mint.decimals,
        "token_program": mint.program,
        "mint_authority": mint.mint_authority,
        "freeze_authority": mint.freeze_authority,
    }
    return {
        "last_indexed_slot": engine.clock.slot,
        "interface": "FungibleToken",
        "id": address,
        "content": {"json_uri": "", "metadata": _present(vars(names) if names else {})},
        "authorities": [],
        "creators": [],
        "burnt": False,
        "token_info": _present(token_info),
    }


def token_accounts(
    engine: Engine,
    *,
    mint: str | None = None,
    owner: str | None = None,
    limit: int = _MOST_ROWS,
    page: int | None = None,
    cursor: str = "",
    options: Json | None = None,
) -> Json:
    """In the order of their addresses, as on Helius: a page is not the largest holders."""
    if not (mint or owner) or not 0 < limit <= _MOST_ROWS or (page is not None and page < 1):
        raise RefusalError(_DAS_ERROR, "Validation Error: give a mint or owner and a valid page")
    with_empty = (options or {}).get("showZeroBalance")
    held = holdings(engine, mint=mint and _valid(mint), owner=owner and _valid(owner))
    rows = [
        {
            "address": address,
            "mint": holding.mint,
            "owner": holding.owner,
            "amount": holding.amount,
            "delegated_amount": holding.delegated,
            "frozen": holding.frozen,
        }
        for address, holding in held.items()
        if address > cursor and (holding.amount or with_empty)
    ][((page or 1) - 1) * limit :][:limit]
    position = {"page": page} if page else {"cursor": rows[-1]["address"] if rows else None}
    return {
        "last_indexed_slot": engine.clock.slot,
        "total": len(rows),
        "limit": limit,
        **_present(position),
        "token_accounts": rows,
    }


def _valid(address: str) -> str:
    try:
        key_bytes(address)
    except ValueError:
        raise RefusalError(_DAS_ERROR, f"Pubkey Validation Err: {address} is invalid") from None
    return address


def _present(fields: dict[str, Any]) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
