"""The engine's answer to one JSON-RPC call."""

from collections.abc import Callable
from typing import Any

from tick.sandbox.solana import das, past, simulation, standard
from tick.sandbox.solana.engine import Engine
from tick.sandbox.solana.replies import INVALID_PARAMS, Json, RefusalError

_METHODS: dict[str, Callable[..., Any]] = {
    "getMultipleAccounts": standard.multiple_accounts,
    "getEpochInfo": standard.epoch_info,
    "getSlot": standard.head_slot,
    "getTokenLargestAccounts": standard.largest_accounts,
    "getTokenAccountsByOwner": standard.accounts_by_owner,
    "getProgramAccounts": standard.program_accounts,
    "getProgramAccountsV2": standard.program_accounts_page,
    "getSignaturesForAddress": past.signatures,
    "getFirstAvailableBlock": lambda _engine: 0,
    "getTransaction": past.transaction,
    "getTransactionsForAddress": past.transactions_for,
    "simulateTransaction": simulation.simulate,
    "getTokenAccounts": das.token_accounts,
}


def answer(engine: Engine, call: Any) -> Json:
    if not isinstance(call, dict) or not isinstance(call.get("method"), str):
        return error(None, -32600, "Invalid request")
    number, params = call.get("id"), call.get("params") or []
    if not (method := _METHODS.get(call["method"])):
        return error(number, -32601, "Method not found")
    try:
        # Held throughout, so that one reply is of one slot.
        with engine.lock:
            if isinstance(params, dict):
                result = method(engine, **params)
            else:
                result = method(engine, *params)
    except RefusalError as refusal:
        return error(number, refusal.code, str(refusal))
    except (TypeError, ValueError, KeyError, AttributeError) as fault:
        return error(number, INVALID_PARAMS, f"Invalid params: {fault}")
    return {"jsonrpc": "2.0", "result": result, "id": number}


def error(number: object, code: int, message: str) -> Json:
    return {"jsonrpc": "2.0", "error": {"code": code, "message": message}, "id": number}
