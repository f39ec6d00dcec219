"""The positions in Meteora's DLMM pairs, which are shares of bins."""

import asyncio
import struct
from collections.abc import Mapping
from typing import Any

from construct import Int32sl, Int64ul

from tick.chains.solana.addresses import derive, key_bytes
from tick.chains.solana.layout import KEY, U128, at_offsets, parse
from tick.chains.solana.rpc.client import Account, SolanaRpc
from tick.chains.solana.venues.pool import Position
from tick.chains.solana.venues.positions import PositionAccounts
from tick.chains.solana.venues.venue import State

# Of a bin array, and of a position before any extension, which is left out.
_BINS = 70
_MOST_ARRAYS = 50
# A position takes eight kilobytes, with what is needed at both ends.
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
"""By number: the two amounts, and all the shares in them."""


async def read_positions(state: State, rpc: SolanaRpc) -> list[Position]:
    """Those with a lock are left out, since its end may be a slot or a time."""
    listed = await _ENDS.read(state, rpc)
    starts = {address: each.first_bin for address, each in listed.items() if not each.locked_until}
    if not starts:
        return []
    spanned = {(start + step) // _BINS for start in starts.values() for step in (0, _BINS - 1)}
    nearest = sorted(spanned, key=lambda index: abs(index - state.fields.active_bin // _BINS))
    arrays = {index: _array_address(state, index) for index in nearest[:_MOST_ARRAYS]}
    heads, found = await asyncio.gather(
        rpc.accounts(list(starts), head=_HEAD_BYTES), rpc.accounts(list(arrays.values()))
    )

    def weigh() -> list[Position]:
        bins = _bins({index: found.found.get(address) for index, address in arrays.items()})
        parsed = {address: parse(_HEAD, each.data) for address, each in heads.found.items()}
        return [_position(state, it, starts[key], bins) for key, it in parsed.items() if it]

    return await asyncio.to_thread(weigh)


def _array_address(state: State, index: int) -> str:
    number = index.to_bytes(8, "little", signed=True)
    return derive(state.venue.program, b"bin_array", key_bytes(state.address), number)


def _bins(arrays: Mapping[int, Account | None]) -> _Bins:
    return {
        index * _BINS + place: (first, second, int.from_bytes(shares, "little"))
        for index, account in arrays.items()
        if account and len(data := account.data[_BINS_START:]) == _BINS * _BIN.size
        for place, (first, second, shares) in enumerate(_BIN.iter_unpack(data))
    }


def _position(state: State, head: Any, start: int, bins: _Bins) -> Position:
    first = second = 0
    for number, shares in enumerate(head.shares, start):
        first_held, second_held, whole = bins.get(number, (0, 0, 0))
        if whole:
            first += first_held * shares // whole
            second += second_held * shares // whole
    pair = state.fields
    return Position({pair.first_mint: first, pair.second_mint: second}, head.owner, has_nft=False)
