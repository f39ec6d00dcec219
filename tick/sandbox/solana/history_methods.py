"""The JSON-RPC methods that read past transactions, including Helius's."""

import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import islice
from typing import Any

from solders.signature import Signature

from tick.chains.solana.addresses import key_bytes
from tick.sandbox.solana.engine import Engine
from tick.sandbox.solana.state_methods import INVALID_PARAMS, Json, RpcMethodError
from tick.sandbox.solana.transactions import IndexedTransaction

_MOST_ROWS = 1000
_UNSUPPORTED_VERSION = -32015
_BOUNDS: dict[str, Callable[[int, int], bool]] = {
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
    "eq": operator.eq,
}
_POSITION = operator.attrgetter("position")
_FAILED = {"any": (True, False), "succeeded": (False,), "failed": (True,)}


def signatures(engine: Engine, address: str, config: Json | None = None) -> list[Json]:
    config = _checked(address, config)
    entries, known = engine.ledger.naming.get(address, []), engine.ledger.by_signature
    start, end = 0, len(entries)
    if before := config.get("before"):
        end = bisect_left(entries, known[before].position, key=_POSITION) if before in known else 0
    if until := known.get(config.get("until") or ""):
        start = bisect_right(entries, until.position, key=_POSITION)
    return [_summary(entry) for entry in entries[max(start, end - config["limit"]) : end][::-1]]


def transaction(engine: Engine, signature: str, config: Json | None = None) -> Json | None:
    entry = engine.ledger.by_signature.get(str(Signature.from_string(signature)))
    return _in_full(entry, _committed(config)) if entry else None


def transactions_for(engine: Engine, address: str, config: Json | None = None) -> Json:
    config = _checked(address, config)
    filters, ledger = config.get("filters", {}), engine.ledger
    by_owner: dict[str, list[IndexedTransaction]] = {
        "none": {},
        "balanceChanged": ledger.changing_tokens_of,
        "all": ledger.touching_tokens_of,
    }[filters.get("tokenAccounts", "none")]
    descending = {"desc": True, "asc": False}[config.get("sortOrder", "desc")]
    held = ledger.naming.get(address, [])
    if address in by_owner:
        held = sorted({*held, *by_owner[address]}, key=_POSITION)
    if token := config.get("paginationToken"):
        after = tuple(map(int, token.split(":")))
        cut = (bisect_left if descending else bisect_right)(held, after, key=_POSITION)
        held = held[:cut] if descending else held[cut:]
    entries = reversed(held) if descending else held
    page = list(islice((entry for entry in entries if _passes(entry, filters)), config["limit"]))
    in_full = {"signatures": False, "full": True}[config.get("transactionDetails", "signatures")]
    rows = [_in_full(entry, config) if in_full else _summary(entry) for entry in page]
    return {
        "data": [
            row | {"transactionIndex": entry.position[1]}
            for row, entry in zip(rows, page, strict=True)
        ],
        "paginationToken": "{}:{}".format(*page[-1].position)
        if len(page) == config["limit"]
        else None,
    }


def _committed(config: Json | None) -> Json:
    if (config or {}).get("commitment") == "processed":
        raise RpcMethodError(INVALID_PARAMS, "Method does not support commitment below `confirmed`")
    return config or {}


def _checked(address: str, config: Json | None) -> Json:
    key_bytes(address)
    config = {"limit": _MOST_ROWS} | _committed(config)
    if not 0 < config["limit"] <= _MOST_ROWS:
        raise RpcMethodError(INVALID_PARAMS, f"Invalid limit; max {_MOST_ROWS}")
    return config


def _passes(entry: IndexedTransaction, filters: Json) -> bool:
    return bool(entry.row["meta"]["err"]) in _FAILED[filters.get("status", "any")] and all(
        _BOUNDS[bound](entry.row[field], limit)
        for field in ("slot", "blockTime")
        for bound, limit in filters.get(field, {}).items()
    )


def _summary(entry: IndexedTransaction) -> Json:
    return {
        "signature": entry.signature,
        "slot": entry.row["slot"],
        "err": entry.row["meta"]["err"],
        "memo": None,
        "blockTime": entry.row["blockTime"],
        "confirmationStatus": "finalized",
    }


def _in_full(entry: IndexedTransaction, config: Json) -> dict[str, Any]:
    if config.get("encoding", "json") != "json":
        raise RpcMethodError(INVALID_PARAMS, "Invalid params: the sandbox encodes only json")
    version, supported = entry.row["version"], config.get("maxSupportedTransactionVersion")
    if version != "legacy" and (supported is None or version > supported):
        raise RpcMethodError(
            _UNSUPPORTED_VERSION,
            f"Transaction version ({version}) is not supported by the requesting client",
        )
    if supported is None:
        return {field: value for field, value in entry.row.items() if field != "version"}
    return entry.row
