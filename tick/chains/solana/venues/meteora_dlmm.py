"""Meteora's DLMM pairs, and their positions, which are shares of price bins."""

import asyncio
import struct
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any

from construct import Flag, Int8ul, Int16ul, Int32sl, Int64ul

from tick.chains.solana.addresses import derive, key_bytes
from tick.chains.solana.extensions import WHOLE_BPS
from tick.chains.solana.layout import KEY, U128, at_offsets, parse
from tick.chains.solana.rpc.client import AccountInfo, SolanaRpc
from tick.chains.solana.venues.pool import LpPosition, Pool
from tick.chains.solana.venues.positions import PositionAccounts
from tick.chains.solana.venues.venue import (
    PoolAccount,
    Venue,
    account_discriminators,
    instructions_by_position,
)

# The number of bins in a bin array, and in a position. A position's extension is not read.
_BINS = 70
_MAX_ARRAYS = 50
# A position takes eight kilobytes, so its two useful ends are read separately.
_ENDS = PositionAccounts(
    "PositionV2",
    8,
    range(7912, 8000),
    at_offsets(first_bin=(0, Int32sl), locked_until=(80, Int64ul)),
    most=500,
)
_HEAD, _HEAD_BYTES = at_offsets(owner=(40, KEY), shares=(72, U128[_BINS])), 1192
_BIN, _BINS_START = struct.Struct("<QQ16x16s96x"), 56

_Bins = dict[int, tuple[int, int, int]]
"""By bin number: the two token amounts, and the total shares."""


async def _read_positions(state: PoolAccount, rpc: SolanaRpc) -> list[LpPosition]:
    """Read the positions without a lock. A lock's end may be a slot or a time, so it is unknown."""
    listed = await _ENDS.read(state, rpc)
    starts = {address: each.first_bin for address, each in listed.items() if not each.locked_until}
    if not starts:
        return []
    spanned = {(start + step) // _BINS for start in starts.values() for step in (0, _BINS - 1)}
    nearest = sorted(spanned, key=lambda index: abs(index - state.fields.active_bin // _BINS))
    arrays = {index: _array_address(state, index) for index in nearest[:_MAX_ARRAYS]}
    heads, found = await asyncio.gather(
        rpc.accounts(list(starts), head=_HEAD_BYTES), rpc.accounts(list(arrays.values()))
    )

    def weigh() -> list[LpPosition]:
        bins = _bins({index: found.found.get(address) for index, address in arrays.items()})
        parsed = {address: parse(_HEAD, each.data) for address, each in heads.found.items()}
        return [_position(state, it, starts[key], bins) for key, it in parsed.items() if it]

    return await asyncio.to_thread(weigh)


def _array_address(state: PoolAccount, index: int) -> str:
    number = index.to_bytes(8, "little", signed=True)
    return derive(state.venue.program, b"bin_array", key_bytes(state.address), number)


def _bins(arrays: Mapping[int, AccountInfo | None]) -> _Bins:
    return {
        index * _BINS + place: (first, second, int.from_bytes(shares, "little"))
        for index, account in arrays.items()
        if account and len(data := account.data[_BINS_START:]) == _BINS * _BIN.size
        for place, (first, second, shares) in enumerate(_BIN.iter_unpack(data))
    }


def _position(state: PoolAccount, head: Any, start: int, bins: _Bins) -> LpPosition:
    first = second = 0
    for number, shares in enumerate(head.shares, start):
        first_held, second_held, whole = bins.get(number, (0, 0, 0))
        if whole:
            first += first_held * shares // whole
            second += second_held * shares // whole
    pair = state.fields
    return LpPosition({pair.first_mint: first, pair.second_mint: second}, head.owner, has_nft=False)


def _decode(state: PoolAccount) -> Pool:
    pair = state.fields
    price = (1 + Decimal(pair.bin_step) / WHOLE_BPS) ** pair.active_bin
    # The base fee. A part that follows volatility comes on top.
    fee = Fraction(pair.fee_factor * pair.bin_step * 10**pair.fee_power, 10**8)
    return state.pool(
        state.sides(*pair.owed),
        Fraction(price),
        fee,
        positions=partial(_read_positions, state),
        trading=not pair.disabled,
    )


VENUE = Venue(
    name="Meteora DLMM",
    program="LBUZKhRxPF3XUpBCjp4YzTKgLccjZhTSDM9YuVaPwxo",
    discriminators=account_discriminators("LbPair"),
    size=904,
    layout=at_offsets(
        fee_factor=(8, Int16ul),
        fee_power=(34, Int8ul),
        active_bin=(76, Int32sl),
        bin_step=(80, Int16ul),
        disabled=(82, Flag),
        first_mint=(88, KEY),
        second_mint=(120, KEY),
        first_vault=(152, KEY),
        second_vault=(184, KEY),
        owed=(216, Int64ul[2]),
    ),
    decode=_decode,
    pool_account=instructions_by_position(
        {
            0: "swap swap2 swap_exact_out swap_exact_out2 swap_with_price_impact "
            "swap_with_price_impact2 claim_fee claim_fee2 place_limit_order cancel_limit_order",
            1: "add_liquidity add_liquidity2 add_liquidity_by_strategy add_liquidity_by_strategy2 "
            "add_liquidity_by_strategy_one_side add_liquidity_by_weight add_liquidity_by_weight2 "
            "add_liquidity_one_side add_liquidity_one_side_precise add_liquidity_one_side_precise2 "
            "rebalance_liquidity remove_all_liquidity remove_liquidity remove_liquidity2 "
            "remove_liquidity_by_range remove_liquidity_by_range2",
        }
    ),
    concentrated=True,
)
