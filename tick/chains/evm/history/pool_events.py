"""Finds a token's pools and decodes the swaps and liquidity changes that they logged."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tick.chains.evm.rpc.abi import Event
from tick.chains.evm.rpc.logs import LogQuery, MinedLog
from tick.chains.evm.venues.pool_logs import whole_pool


@dataclass(frozen=True)
class PoolLogSource:
    """The contract that logs a pool's events.

    Any contract can emit a swap's topic, so only logs from these emitters count.
    """

    vault: str
    quote: str
    token_is_first: bool
    pool_id: bytes | None = None
    """Set if many pools share the vault, as in Uniswap v4."""


class PoolEvent(NamedTuple):
    block: int
    log_index: int
    transaction: str
    log_source: PoolLogSource
    is_swap: bool
    is_inflow: bool
    """Whether the token went into the pool."""
    tokens: int
    """Zero for a liquidity change, whose amount the token's own logs give."""
    quote_amount: int
    caller: str
    recipient: str | None


class _Swap(NamedTuple):
    """Amounts are positive into the pool."""

    first: int
    second: int
    recipient: str | None = None


def _word(log: MinedLog, index: int, *, signed: bool = False) -> int:
    return int.from_bytes(log.data[32 * index : 32 * index + 32], signed=signed)


def _party(log: MinedLog, index: int) -> str:
    return "0x" + log.topics[min(index, len(log.topics) - 1)][12:].hex()


def _pair_swap(log: MinedLog, _: PoolLogSource) -> _Swap:
    return _Swap(_word(log, 0) - _word(log, 2), _word(log, 1) - _word(log, 3), _party(log, 2))


def _range_swap(log: MinedLog, _: PoolLogSource) -> _Swap:
    return _Swap(_word(log, 0, signed=True), _word(log, 1, signed=True), _party(log, 2))


def _singleton_swap(log: MinedLog, _: PoolLogSource) -> _Swap:
    return _Swap(-_word(log, 0, signed=True), -_word(log, 1, signed=True))


def _curve_buy(log: MinedLog, log_source: PoolLogSource) -> _Swap:
    amounts = (-_word(log, 1), _word(log, 0))
    return _Swap(*(amounts if log_source.token_is_first else amounts[::-1]), _party(log, 2))


def _curve_sale(log: MinedLog, log_source: PoolLogSource) -> _Swap:
    amounts = (_word(log, 0), -_word(log, 1))
    return _Swap(*(amounts if log_source.token_is_first else amounts[::-1]))


def _topic(signature: str) -> bytes:
    return Event(signature).topic


_FOUR = "uint256,uint256,uint256,uint256"
_RANGE = "address,address,int256,int256,uint160,uint128,int24"
_SWAPS: Mapping[bytes, Callable[[MinedLog, PoolLogSource], _Swap]] = {
    _topic(f"Swap(address,{_FOUR},address)"): _pair_swap,  # v2
    _topic(f"Swap(address,address,{_FOUR})"): _pair_swap,  # Aerodrome
    _topic(f"Swap({_RANGE})"): _range_swap,  # v3 and Slipstream
    _topic(f"Swap({_RANGE},uint128,uint128)"): _range_swap,  # PancakeSwap v3
    _topic("Swap(bytes32,address,int128,int128,uint160,uint128,int24,uint24)"): _singleton_swap,
    _topic(f"CurveBuy(address,address,{_FOUR})"): _curve_buy,
    _topic(f"CurveSell(address,address,{_FOUR})"): _curve_sale,
}
_LIQUIDITY_EVENTS: Mapping[bytes, Callable[[MinedLog], bool]] = {
    _topic("Mint(address,uint256,uint256)"): lambda _: True,
    _topic("Burn(address,uint256,uint256,address)"): lambda _: False,
    _topic("Burn(address,address,uint256,uint256)"): lambda _: False,  # Aerodrome
    _topic("Mint(address,address,int24,int24,uint128,uint256,uint256)"): lambda _: True,
    # A v3 position's tokens leave when they are collected, not when it is burned.
    _topic("Collect(address,address,int24,int24,uint128,uint128)"): lambda _: False,
    _topic("ModifyLiquidity(bytes32,address,int24,int24,int256,bytes32)"): lambda log: (
        _word(log, 2, signed=True) > 0
    ),
}


def pool_queries(log_sources: Sequence[PoolLogSource]) -> list[LogQuery]:
    """Build the pools' log queries. None lists several topics, which lowers some nodes' limits."""
    own = tuple(log_source.vault for log_source in log_sources if not log_source.pool_id)
    shared = [
        whole_pool((log_source.vault,), log_source.pool_id)
        for log_source in log_sources
        if log_source.pool_id
    ]
    return [whole_pool(own), *shared] if own else shared


def decode_pool_events(
    log_sources: Iterable[PoolLogSource], logs: Iterable[MinedLog]
) -> list[PoolEvent]:
    by_emitter = {(log_source.vault, log_source.pool_id): log_source for log_source in log_sources}
    events = []
    for log in logs:
        if len(log.topics) < 2:
            continue
        log_source = by_emitter.get((log.address, None)) or by_emitter.get(
            (log.address, log.topics[1])
        )
        if log_source and (event := _event(log, log_source)):
            events.append(event)
    return events


def _event(log: MinedLog, log_source: PoolLogSource) -> PoolEvent | None:
    place, caller = (
        (log.block, log.index, log.transaction),
        _party(log, 2 if log_source.pool_id else 1),
    )
    if adds := _LIQUIDITY_EVENTS.get(log.topics[0]):
        return PoolEvent(*place, log_source, False, adds(log), 0, 0, caller, None)
    if not (decode := _SWAPS.get(log.topics[0])):
        return None
    first, second, recipient = decode(log, log_source)
    tokens, quote = (first, second) if log_source.token_is_first else (second, first)
    if not tokens:
        return None
    return PoolEvent(
        *place, log_source, True, tokens > 0, abs(tokens), abs(quote), caller, recipient
    )
