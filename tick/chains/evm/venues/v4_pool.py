"""A pool of Uniswap v4."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Event, Function
from tick.chains.evm.rpc.calls import Call, Log
from tick.chains.evm.rpc.logs.query import MinedLog
from tick.chains.evm.simulation.tax_rate import tax_rate
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.pool_logs import Events, PoolLogs, logs_beside, read_pool_events
from tick.chains.evm.venues.pool_search import Tick, all_ticks, latest_v4_nfts
from tick.chains.evm.venues.positions import RangedPool, Span
from tick.chains.evm.venues.provision import MOST_PROVIDERS, Change, Changes, Holding, Provision
from tick.chains.evm.venues.universal_router import swap_data
from tick.chains.evm.venues.v4_key import KEY, PoolKey
from tick.chains.evm.venues.venue import NO_DEADLINE, TRADE_GAS, Fill, ask
from tick.domain.quote import compounded

BITMAP = Function("getTickBitmap(bytes32,int16)", "uint256")
TICK = Function("getTickLiquidity(bytes32,int24)", "uint128,int128")
KEY_OF_NFT = Function("getPoolAndPositionInfo(uint256)", f"{KEY},bytes32")
_PERMIT = Function("approve(address,address,uint160,uint48)")
_QUOTE = Function(f"quoteExactInputSingle(({KEY},bool,uint128,bytes))", "uint256")
_POSITION = Function("getPositionInfo(bytes32,address,int24,int24,bytes32)", "uint128")
_SWAP = Event("Swap(bytes32 indexed,address indexed,int128,int128,uint160,uint128,int24,uint24)")
_MODIFIED = Event("ModifyLiquidity(bytes32 indexed,address indexed,int24,int24,int256,bytes32)")


@dataclass(frozen=True, kw_only=True)
class V4Pool(RangedPool):
    key: PoolKey
    state_view: str
    permit2: str

    @property
    def id(self) -> str:
        return "0x" + self.key.id.hex()

    async def amount_out(self, snapshot: Snapshot, sell: str, amount: int) -> int:
        if amount >= 2**127:
            return 0
        call = Call(self.quoter, _QUOTE((self.key, self._first(sell), amount, b"")), gas=TRADE_GAS)
        return _QUOTE.result(await snapshot.call(call)) or 0

    def approvals(self, wallet: str, sell: str, amount: int) -> list[Call]:
        if self.pays_coin(sell):
            return []
        permit = _PERMIT(sell, self.router, min(amount, 2**160 - 1), NO_DEADLINE)
        # As wallets do. Tokens built on Solady refuse any other allowance for Permit2.
        return [
            Call(sell, erc20.APPROVE(self.permit2, 2**256 - 1), wallet),
            Call(self.permit2, permit, wallet),
        ]

    def swap(self, wallet: str, sell: str, amount: int) -> Call:
        data = swap_data(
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
        owed, earned = swaps[-1][2:4][:: 1 if self._first(sell) else -1]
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

    async def searched_holdings(self, snapshot: Snapshot) -> Sequence[Holding]:
        async def holdings_of(nft: int) -> Sequence[Holding]:
            key, info = await ask(snapshot, self.position_manager, KEY_OF_NFT, nft)
            # Packed as 25 bytes of the pool's id, the upper tick, the lower tick and a flag.
            upper, lower = (int.from_bytes(info[at : at + 3], signed=True) for at in (25, 28))
            span = Span(self.position_manager, lower, upper, nft.to_bytes(32))
            return await self._holdings(snapshot, span) if key == self.key else ()

        nfts = await latest_v4_nfts(snapshot, self.position_manager, self.token)
        found = await asyncio.gather(*map(holdings_of, nfts))
        return [holding for each in found for holding in each if holding.size]

    async def logged_provision(self, snapshot: Snapshot, logs: PoolLogs) -> Provision:
        modified = await self._modifications(snapshot, logs)
        liquidity: Counter[Span] = Counter()
        for _, (_, sender, lower, upper, change, salt) in modified.found:
            liquidity[Span(sender, lower, upper, salt)] += change
        return await self.weigh(liquidity, modified.unread, partial(self._holdings, snapshot))

    async def _holdings(self, snapshot: Snapshot, span: Span) -> Sequence[Holding]:
        where = (self.key.id, span.owner, span.lower, span.upper, span.salt)
        reading = ask(snapshot, self.state_view, _POSITION, *where)
        if span.owner != self.position_manager:
            return [Holding(span.owner, self.size(span, await reading))]
        nft = int.from_bytes(span.salt)
        held, owner = await asyncio.gather(reading, self.owner_of(snapshot, nft))
        return [Holding(owner, self.size(span, held), span.owner, nft)] if owner else []

    async def changes(self, snapshot: Snapshot, logs: PoolLogs) -> Changes:
        """The logs give no amounts, and anyone can move an empty pool's price, so the tokens are
        counted from their own transfers, for the largest changes."""
        modified = await self._modifications(snapshot, logs)
        largest = sorted(modified.found, key=lambda each: -abs(each[1][4]))[:MOST_PROVIDERS]
        transactions = {log.transaction: log for log, _ in largest}.values()
        changes = await asyncio.gather(*(self._change(snapshot, logs, log) for log in transactions))
        return Changes(changes, modified.unread)

    async def _change(self, snapshot: Snapshot, logs: PoolLogs, log: MinedLog) -> Change:
        beside = await logs_beside(snapshot, logs, log, self.token, erc20.TRANSFERRED.topic)
        tokens = sum(
            amount * ((recipient == self.address) - (sender == self.address))
            for sender, recipient, amount in erc20.TRANSFERRED.emitted(self.token, beside)
        )
        return Change(log.block, tokens, int(tokens * self.price) if self.spot.liquidity else 0)

    async def _modifications(self, snapshot: Snapshot, logs: PoolLogs) -> Events:
        return await read_pool_events(snapshot, logs, self.address, _MODIFIED, self.key.id)

    def _first(self, asset: str) -> bool:
        return (asset == self.token) == self.token_first
