"""The standard RPC methods that read state."""

from collections.abc import Callable
from typing import Any

from base58 import b58decode, b58decode_int, b58encode_int

from tick.chains.solana.addresses import TOKEN_PROGRAMS
from tick.chains.solana.token_accounts import Mint
from tick.sandbox.solana.engine import SLOTS_PER_EPOCH, Engine
from tick.sandbox.solana.receipt import token_amount
from tick.sandbox.solana.replies import (
    INVALID_PARAMS,
    Json,
    RefusalError,
    at_slot,
    encoded,
    holdings,
    mint_at,
)

_MOST_KEYS = 100
_MOST_LARGEST = 20
_MOST_FILTERS = 4
_MOST_PER_PAGE = 10_000
_ADDRESSES = 2**256


def multiple_accounts(engine: Engine, addresses: list[str], config: Json | None = None) -> Json:
    if len(addresses) > _MOST_KEYS:
        raise RefusalError(INVALID_PARAMS, f"Too many inputs provided; max {_MOST_KEYS}")
    return at_slot(engine, [encoded(engine.account(address), config) for address in addresses])


def epoch_info(engine: Engine, _config: Any = None) -> Json:
    clock = engine.clock
    return {
        "absoluteSlot": clock.slot,
        "blockHeight": clock.slot,
        "epoch": clock.epoch,
        "slotIndex": clock.slot % SLOTS_PER_EPOCH,
        "slotsInEpoch": SLOTS_PER_EPOCH,
        "transactionCount": None,
    }


def head_slot(engine: Engine, _config: Any = None) -> int:
    return engine.clock.slot


def largest_accounts(engine: Engine, address: str, _config: Any = None) -> Json:
    mint = _mint(engine, address)
    held = holdings(engine, mint=address, program=mint.program)
    largest = sorted(held, key=lambda key: -held[key].amount)[:_MOST_LARGEST]
    rows = [{"address": key, **token_amount(held[key].amount, mint.decimals)} for key in largest]
    return at_slot(engine, rows)


def accounts_by_owner(engine: Engine, owner: str, which: Json, config: Json | None = None) -> Json:
    program = _mint(engine, which["mint"]).program if "mint" in which else which["programId"]
    if program not in TOKEN_PROGRAMS:
        raise RefusalError(INVALID_PARAMS, "Invalid param: unrecognized Token program id")
    held = holdings(engine, mint=which.get("mint"), owner=owner, program=program)
    rows = [{"pubkey": key, "account": encoded(engine.account(key), config)} for key in held]
    return at_slot(engine, rows)


def program_accounts(engine: Engine, program: str, config: Json | None = None) -> list[Json]:
    config = config or {}
    filters = config.get("filters") or []
    if len(filters) > _MOST_FILTERS:
        raise RefusalError(INVALID_PARAMS, f"Too many filters provided; max {_MOST_FILTERS}")
    tests = [_filter(each) for each in filters]
    return [
        {"pubkey": key, "account": encoded(account, config)}
        for key, account in sorted(engine.accounts_of(program).items())
        if account.lamports and all(test(account.data) for test in tests)
    ]


def program_accounts_page(engine: Engine, program: str, config: Json) -> Json:
    """Helius's. A page covers `limit` of the program's accounts before the filters, so it may be
    empty. Accounts are taken to be spread evenly over the addresses."""
    limit = config.get("limit", 1000)
    if not 0 < limit <= _MOST_PER_PAGE:
        raise RefusalError(INVALID_PARAMS, "Pagination limit too large")
    start = b58decode_int(config.get("paginationKey") or "1")
    end = start + _ADDRESSES * limit // engine.program_sizes.get(program, 1) + 1
    rows = program_accounts(engine, program, config)
    return {
        "accounts": [row for row in rows if start <= b58decode_int(row["pubkey"]) < end],
        "paginationKey": b58encode_int(end).decode() if end < _ADDRESSES else None,
    }


def _filter(given: Json) -> Callable[[bytes], bool]:
    if "dataSize" in given:
        return lambda data: bool(len(data) == given["dataSize"])
    match = given["memcmp"]
    wanted = b58decode(match["bytes"])
    return lambda data: data.startswith(wanted, match["offset"])


def _mint(engine: Engine, address: str) -> Mint:
    if mint := mint_at(engine, address):
        return mint
    raise RefusalError(INVALID_PARAMS, "Invalid param: not a Token mint")
