"""Helius's index of token accounts. It takes named parameters."""

from tick.chains.solana.addresses import key_bytes
from tick.sandbox.solana.engine import Engine
from tick.sandbox.solana.replies import Json, RefusalError, holdings

_DAS_ERROR = -32000
_MOST_ROWS = 1000


def token_accounts(
    engine: Engine,
    *,
    mint: str | None = None,
    owner: str | None = None,
    limit: int = _MOST_ROWS,
    page: int = 1,
    options: Json | None = None,
) -> Json:
    """In the order of their addresses, as on Helius: a page is not the largest holders."""
    if not (mint or owner) or not 0 < limit <= _MOST_ROWS or page < 1:
        raise RefusalError(_DAS_ERROR, "Validation Error: give a mint or owner and a valid page")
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
        if holding.amount or (options or {}).get("showZeroBalance")
    ][(page - 1) * limit :][:limit]
    return {
        "last_indexed_slot": engine.clock.slot,
        "total": len(rows),
        "limit": limit,
        "page": page,
        "token_accounts": rows,
    }


def _valid(address: str) -> str:
    try:
        key_bytes(address)
    except ValueError:
        raise RefusalError(_DAS_ERROR, f"Pubkey Validation Err: {address} is invalid") from None
    return address
