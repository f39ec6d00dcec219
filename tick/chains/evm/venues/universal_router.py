"""A v4 swap as the Universal Router takes it."""

from collections.abc import Sequence
from typing import Any

from eth_abi.abi import encode

from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.venues.v4_key import KEY, PoolKey
from tick.chains.evm.venues.venue import NO_DEADLINE

Step = tuple[int, bytes]

_EXECUTE = Function("execute(bytes,bytes[],uint256)")
_TRANSFER_FROM, _SWEEP, _WRAP, _UNWRAP, _V4_SWAP = 0x02, 0x04, 0x0B, 0x0C, 0x10
_SWAP_EXACT_IN, _SETTLE, _TAKE = 0x06, 0x0B, 0x0E
_ROUTER = "0x" + "02".zfill(40)
_OPEN_DELTA, _WHOLE_BALANCE = 0, 1 << 255
# Routers from 2.1.1 read this word as a least price, times 1e36, which any swap meets. Older ones
# read it as the offset of the hook's data, which it also is. So one encoding serves both.
_PRICE_OR_OFFSET = 10 * 32


def swap_data(
    key: PoolKey,
    assets: tuple[str, str],
    sell: str,
    amount: int,
    wallet: str,
    *,
    coin: str | None,
    selling_token: bool,
) -> bytes:
    """`assets` are the key's currencies as tokens. `coin` is the one of them, if either, that
    the wallet pays or is paid as the native coin."""
    order = 1 if sell == assets[0] else -1
    (currency_in, currency_out), buy = key[:2][::order], assets[::order][1]
    before = _funding(sell, amount, pays_coin=sell == coin, native=currency_in == ZERO_ADDRESS)
    # A hook's cut is in no log of the pool, so proceeds pass the router as a logged transfer.
    through_router = selling_token or currency_out == ZERO_ADDRESS
    after = _payout(buy, wallet, as_coin=buy == coin, native=currency_out == ZERO_ADDRESS)
    swap = (key, order == 1, _OPEN_DELTA, 0, _PRICE_OR_OFFSET, b"")
    # Paying first, and swapping what arrived, is what tolerates a tax.
    actions = [
        step(_SETTLE, "address,uint256,bool", currency_in, amount, sell != coin and not before),
        (_SWAP_EXACT_IN, encode([f"({KEY},bool,uint128,uint128,uint256,bytes)"], [swap])),
        _take(currency_out, _ROUTER if through_router else wallet),
        _take(currency_in, wallet),
    ]
    commands = [*before, (_V4_SWAP, plan(actions)), *(after if through_router else ())]
    return _EXECUTE(*_columns(commands), NO_DEADLINE)


def step(code: int, types: str, *arguments: Any) -> Step:
    return code, encode(types.split(","), arguments)


def plan(actions: Sequence[Step]) -> bytes:
    return encode(["bytes", "bytes[]"], _columns(actions))


def _funding(asset: str, amount: int, *, pays_coin: bool, native: bool) -> list[Step]:
    if pays_coin == native:
        return []
    if pays_coin:
        return [step(_WRAP, "address,uint256", _ROUTER, amount)]
    pull = step(_TRANSFER_FROM, "address,address,uint160", asset, _ROUTER, amount)
    return [pull, step(_UNWRAP, "address,uint256", _ROUTER, 0)]


def _payout(asset: str, wallet: str, *, as_coin: bool, native: bool) -> list[Step]:
    wrap = [step(_WRAP, "address,uint256", _ROUTER, _WHOLE_BALANCE)] if native else []
    sweep = step(_SWEEP, "address,address,uint160", asset, _ROUTER if as_coin else wallet, 0)
    return [*wrap, sweep, *([step(_UNWRAP, "address,uint256", wallet, 0)] if as_coin else [])]


def _take(currency: str, recipient: str) -> Step:
    return step(_TAKE, "address,address,uint256", currency, recipient, _OPEN_DELTA)


def _columns(steps: Sequence[Step]) -> tuple[bytes, list[bytes]]:
    return bytes(code for code, _ in steps), [data for _, data in steps]
