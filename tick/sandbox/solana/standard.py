"""The standard RPC methods that read state."""

from typing import Any

from tick.chains.solana.addresses import TOKEN_PROGRAMS
from tick.chains.solana.token_accounts import Mint
from tick.domain.amounts import whole_units
from tick.sandbox.solana.engine import SLOTS_PER_EPOCH, Engine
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


def account_info(engine: Engine, address: str, config: Json | None = None) -> Json:
    return at_slot(engine, encoded(engine.account(address), config))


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


def block_time(engine: Engine, slot: int) -> int:
    if slot > engine.clock.slot:
        raise RefusalError(-32004, f"Block not available for slot {slot}")
    return engine.time_of(slot)


def token_supply(engine: Engine, address: str, _config: Any = None) -> Json:
    mint = _mint(engine, address)
    return at_slot(engine, _amount(mint.supply, mint))


def largest_accounts(engine: Engine, address: str, _config: Any = None) -> Json:
    mint = _mint(engine, address)
    held = holdings(engine, mint=address, program=mint.program)
    largest = sorted(held, key=lambda key: -held[key].amount)[:_MOST_LARGEST]
    return at_slot(engine, [{"address": key, **_amount(held[key].amount, mint)} for key in largest])


def accounts_by_owner(engine: Engine, owner: str, which: Json, config: Json | None = None) -> Json:
    program = _mint(engine, which["mint"]).program if "mint" in which else which["programId"]
    if program not in TOKEN_PROGRAMS:
        raise RefusalError(INVALID_PARAMS, "Invalid param: unrecognized Token program id")
    held = holdings(engine, mint=which.get("mint"), owner=owner, program=program)
    rows = [{"pubkey": key, "account": encoded(engine.account(key), config)} for key in held]
    return at_slot(engine, rows)


def _mint(engine: Engine, address: str) -> Mint:
    if mint := mint_at(engine, address):
        return mint
    raise RefusalError(INVALID_PARAMS, "Invalid param: not a Token mint")


def _amount(raw: int, mint: Mint) -> Json:
    whole = whole_units(raw, mint.decimals)
    return {
        "amount": str(raw),
        "decimals": mint.decimals,
        "uiAmount": float(whole),
        "uiAmountString": f"{whole.normalize():f}",
    }
