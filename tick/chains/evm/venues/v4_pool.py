"""A Uniswap v4 pool: its key, its positions, and swaps through the Universal Router."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, NamedTuple, Self

from eth_abi.abi import encode
from eth_utils.crypto import keccak

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Event, Function
from tick.chains.evm.rpc.calls import ZERO_ADDRESS, Call, Log
from tick.chains.evm.rpc.logs.query import MinedLog
from tick.chains.evm.simulation.tax_rate import tax_rate
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.concentrated import ConcentratedPool, TickRange
from tick.chains.evm.venues.pool_logs import (
    DecodedLogs,
    LpChange,
    LpChanges,
    PoolLogs,
    logs_in_transaction,
    read_pool_events,
)
from tick.chains.evm.venues.pool_search import Tick, all_ticks, latest_v4_nfts
from tick.chains.evm.venues.venue import (
    MOST_PROVIDERS,
    NO_DEADLINE,
    TRADE_GAS,
    Fill,
    LpHolders,
    LpHolding,
    venue_view,
)
from tick.domain.liquidity import TRAP_FEE
from tick.domain.quote import compounded

KEY = "(address,address,uint24,int24,address)"
POOL_ID_LENGTH = 66
DYNAMIC_FEE = 0x800000
Step = tuple[int, bytes]
_EXECUTE = Function("execute(bytes,bytes[],uint256)")
_TRANSFER_FROM, _SWEEP, _WRAP, _UNWRAP, _V4_SWAP = 0x02, 0x04, 0x0B, 0x0C, 0x10
_SWAP_EXACT_IN, _SETTLE, _TAKE = 0x06, 0x0B, 0x0E
_ROUTER = "0x" + "02".zfill(40)
_OPEN_DELTA, _WHOLE_BALANCE = 0, 1 << 255
# Routers from 2.1.1 read this word as a minimum price times 1e36, which any swap meets. Older ones
# read it as the offset of the hook's data, which it also is. So one encoding serves both.
_PRICE_OR_OFFSET = 10 * 32
BITMAP = Function("getTickBitmap(bytes32,int16)", "uint256")
TICK = Function("getTickLiquidity(bytes32,int24)", "uint128,int128")
KEY_OF_NFT = Function("getPoolAndPositionInfo(uint256)", f"{KEY},bytes32")
_PERMIT = Function("approve(address,address,uint160,uint48)")
_QUOTE = Function(f"quoteExactInputSingle(({KEY},bool,uint128,bytes))", "uint256")
_POSITION = Function("getPositionInfo(bytes32,address,int24,int24,bytes32)", "uint128")
_SWAP = Event("Swap(bytes32 indexed,address indexed,int128,int128,uint160,uint128,int24,uint24)")
_MODIFIED = Event("ModifyLiquidity(bytes32 indexed,address indexed,int24,int24,int256,bytes32)")


class PoolKey(NamedTuple):
    """What identifies a v4 pool. The native coin is the zero address."""

    currency0: str
    currency1: str
    fee: int
    spacing: int
    hooks: str

    @classmethod
    def between(
        cls, one: str, other: str, fee: int, spacing: int, hooks: str = ZERO_ADDRESS
    ) -> Self:
        return cls(min(one, other), max(one, other), fee, spacing, hooks)

    @property
    def id(self) -> bytes:
        return _hashed(self)

    @property
    def is_trap(self) -> bool:
        return self.fee != DYNAMIC_FEE and self.fee >= TRAP_FEE * 10_000

    def assets(self, wrapped_native: str | None) -> tuple[str, str]:
        is_coin = self.currency0 == ZERO_ADDRESS and wrapped_native
        return is_coin or self.currency0, self.currency1


@lru_cache(maxsize=1_024)
def _hashed(key: PoolKey) -> bytes:
    return keccak(encode([KEY], [key]))


@dataclass(frozen=True, kw_only=True)
class V4Pool(ConcentratedPool):
    key: PoolKey
    state_view: str
    permit2: str

    @property
    def id(self) -> str:
        return "0x" + self.key.id.hex()

    async def amount_out(self, snapshot: Snapshot, sell: str, amount: int) -> int:
        if amount >= 2**127:
            return 0
        call = Call(
            self.quoter, _QUOTE((self.key, self._is_currency0(sell), amount, b"")), gas=TRADE_GAS
        )
        return _QUOTE.result(await snapshot.call(call)) or 0

    def approvals(self, wallet: str, sell: str, amount: int) -> list[Call]:
        if self.pays_coin(sell):
            return []
        permit = _PERMIT(sell, self.router, min(amount, 2**160 - 1), NO_DEADLINE)
        # Some tokens refuse an allowance above the balance, and Solady's any but the maximum.
        return [
            Call(sell, erc20.APPROVE(self.permit2, amount), wallet),
            Call(sell, erc20.APPROVE(self.permit2, 2**256 - 1), wallet),
            Call(self.permit2, permit, wallet),
        ]

    def swap(self, wallet: str, sell: str, amount: int) -> Call:
        data = _router_calldata(
            self.key,
            self.key.assets(self.wrapped_native),
            sell,
            amount,
            wallet,
            coin=self.quote if self.pays_coin(self.quote) else None,
            selling_token=sell == self.token,
        )
        return Call(self.router, data, wallet, amount if self.pays_coin(sell) else 0, TRADE_GAS)

    def fill(self, sell: str, logs: Sequence[Log]) -> Fill | None:
        ours = (self.key.id, self.router)
        swaps = [swap for swap in _SWAP.emitted(self.address, logs) if swap[:2] == ours]
        if not swaps:
            return None
        owed, earned = swaps[-1][2:4][:: 1 if self._is_currency0(sell) else -1]
        paid = earned
        if sell == self.token:
            transfers = erc20.TRANSFERRED.emitted(self.quote, logs)
            paid = next((sent for by, _, sent in reversed(transfers) if by == self.router), 0)
        # A hook may set a fee for this swap alone.
        surcharge = max(Decimal(0), Decimal(swaps[-1][-1]).scaleb(-4) - self.fee)
        return Fill(-owed, paid, compounded(surcharge, tax_rate(earned - paid, earned)))

    async def ticks(self, snapshot: Snapshot) -> Sequence[Tick] | None:
        bitmap, record = (getter.selector + self.key.id for getter in (BITMAP, TICK))
        return await all_ticks(snapshot, self.state_view, bitmap, record, self.spacing)

    async def searched_holdings(self, snapshot: Snapshot) -> Sequence[LpHolding]:
        async def holdings_of(nft: int) -> Sequence[LpHolding]:
            key, info = await venue_view(snapshot, self.position_manager, KEY_OF_NFT, nft)
            # Packed as 25 bytes of the pool's id, the upper tick, the lower tick and a flag.
            upper, lower = (int.from_bytes(info[at : at + 3], signed=True) for at in (25, 28))
            span = TickRange(self.position_manager, lower, upper, nft.to_bytes(32))
            return await self._holdings(snapshot, span) if key == self.key else ()

        nfts = await latest_v4_nfts(snapshot, self.position_manager, self.token)
        found = await asyncio.gather(*map(holdings_of, nfts))
        return [holding for each in found for holding in each if holding.size]

    async def logged_lp_holders(self, snapshot: Snapshot, logs: PoolLogs) -> LpHolders:
        modified = await self._modifications(snapshot, logs)
        liquidity: Counter[TickRange] = Counter()
        for _, (_, sender, lower, upper, change, salt) in modified.found:
            liquidity[TickRange(sender, lower, upper, salt)] += change
        return await self.largest_holders(
            liquidity, modified.unread, partial(self._holdings, snapshot)
        )

    async def _holdings(self, snapshot: Snapshot, span: TickRange) -> Sequence[LpHolding]:
        where = (self.key.id, span.owner, span.lower, span.upper, span.salt)
        reading = venue_view(snapshot, self.state_view, _POSITION, *where)
        if span.owner != self.position_manager:
            return [LpHolding(span.owner, self.size(span, await reading))]
        nft = int.from_bytes(span.salt)
        held, owner = await asyncio.gather(reading, self.owner_of(snapshot, nft))
        return [LpHolding(owner, self.size(span, held), span.owner, nft)] if owner else []

    async def changes(self, snapshot: Snapshot, logs: PoolLogs) -> LpChanges:
        """Count the largest changes from the token's own transfers. The pool's logs give no
        amounts, and they cannot be derived from the price, which anyone can move in an empty
        pool."""
        modified = await self._modifications(snapshot, logs)
        largest = sorted(modified.found, key=lambda each: -abs(each[1][4]))[:MOST_PROVIDERS]
        transactions = {log.transaction: log for log, _ in largest}.values()
        changes = await asyncio.gather(*(self._change(snapshot, logs, log) for log in transactions))
        return LpChanges(changes, modified.unread)

    async def _change(self, snapshot: Snapshot, logs: PoolLogs, log: MinedLog) -> LpChange:
        beside = await logs_in_transaction(snapshot, logs, log, self.token, erc20.TRANSFERRED.topic)
        tokens = sum(
            amount * ((recipient == self.address) - (sender == self.address))
            for sender, recipient, amount in erc20.TRANSFERRED.emitted(self.token, beside)
        )
        return LpChange(log.block, tokens, int(tokens * self.price) if self.spot.liquidity else 0)

    async def _modifications(self, snapshot: Snapshot, logs: PoolLogs) -> DecodedLogs:
        return await read_pool_events(snapshot, logs, self.address, _MODIFIED, self.key.id)

    def _is_currency0(self, asset: str) -> bool:
        return (asset == self.token) == self.token_first


def _router_calldata(
    key: PoolKey,
    assets: tuple[str, str],
    sell: str,
    amount: int,
    wallet: str,
    *,
    coin: str | None,
    selling_token: bool,
) -> bytes:
    """Encode a swap for the Universal Router. `assets` are the key's currencies as tokens. `coin`
    is the one of them, if any, that the wallet pays or receives as the native coin."""
    order = 1 if sell == assets[0] else -1
    (currency_in, currency_out), buy = key[:2][::order], assets[::order][1]
    before = _funding(sell, amount, pays_coin=sell == coin, native=currency_in == ZERO_ADDRESS)
    # No log of the pool shows a hook's fee, so send the proceeds through the router to log them.
    through_router = selling_token or currency_out == ZERO_ADDRESS
    after = _payout(buy, wallet, as_coin=buy == coin, native=currency_out == ZERO_ADDRESS)
    swap = (key, order == 1, _OPEN_DELTA, 0, _PRICE_OR_OFFSET, b"")
    # Paying first, and then swapping whatever arrived, lets a taxed token through.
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
