"""Meteora's DLMM pairs."""

from decimal import Decimal
from fractions import Fraction
from functools import partial

from construct import Flag, Int8ul, Int16ul, Int32sl, Int64ul

from tick.chains.solana.extensions import WHOLE_BPS
from tick.chains.solana.layout import KEY, at_offsets
from tick.chains.solana.venues.meteora_dlmm_positions import read_positions
from tick.chains.solana.venues.pool import Pool
from tick.chains.solana.venues.venue import State, Venue, anchor


def _decode(state: State) -> Pool:
    pair = state.fields
    price = (1 + Decimal(pair.bin_step) / WHOLE_BPS) ** pair.active_bin
    # The base fee. A part that follows volatility comes on top.
    fee = Fraction(pair.fee_factor * pair.bin_step * 10**pair.fee_power, 10**8)
    return state.pool(
        state.sides(*pair.owed),
        Fraction(price),
        fee,
        positions=partial(read_positions, state),
        trading=not pair.disabled,
    )


VENUE = Venue(
    name="Meteora DLMM",
    program="LBUZKhRxPF3XUpBCjp4YzTKgLccjZhTSDM9YuVaPwxo",
    discriminators=anchor("LbPair"),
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
)
