"""Uniswap v2, and forks that keep its factory and router, such as PancakeSwap v2."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from tick.chains.evm import erc20
from tick.chains.evm.abi import Event, Function
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.venue import TRADE_GAS, Fill, Pool
from tick.config.chain import Chain, Venue
from tick.domain.unread import UnreadableError
from tick.sources.evm_calls import ZERO_ADDRESS, Call, Log

_GET_PAIR = Function("getPair(address,address)", "address")
_GET_RESERVES = Function("getReserves()", "uint256,uint256")
_GET_AMOUNT_OUT = Function("getAmountOut(uint256,uint256,uint256)", "uint256")
_TOLERANT = "SupportingFeeOnTransferTokens"
_COIN_FOR_TOKENS = Function(f"swapExactETHForTokens{_TOLERANT}(uint256,address[],address,uint256)")
_TOKENS_FOR_COIN, _TOKENS_FOR_TOKENS = (
    Function(f"swapExactTokensFor{out}{_TOLERANT}(uint256,uint256,address[],address,uint256)")
    for out in ("ETH", "Tokens")
)
_SWAP = Event("Swap(address indexed,uint256,uint256,uint256,uint256,address indexed)")
_NO_DEADLINE = 2**64


@dataclass(frozen=True)
class V2Pool(Pool):
    token_reserve: int
    router: str
    wrapped_native: str | None

    async def amount_out(self, snapshot: Snapshot, sell: str, amount: int) -> int:
        reserves = {self.token: self.token_reserve, self.quote: self.depth}
        net = amount * (1 - Fraction(self.fee) / 100)
        return net * reserves[self.other(sell)] // (reserves[sell] + net)

    def approvals(self, wallet: str, sell: str, amount: int) -> list[Call]:
        if self._pays_coin(sell):
            return []
        return [Call(sell, erc20.APPROVE(self.router, amount), wallet)]

    def swap(self, wallet: str, sell: str, amount: int) -> Call:
        terms = (0, [sell, self.other(sell)], wallet, _NO_DEADLINE)
        if self._pays_coin(sell):
            return Call(self.router, _COIN_FOR_TOKENS(*terms), wallet, amount, TRADE_GAS)
        function = _TOKENS_FOR_COIN if self._pays_coin(self.other(sell)) else _TOKENS_FOR_TOKENS
        return Call(self.router, function(amount, *terms), wallet, gas=TRADE_GAS)

    def fill(self, sell: str, logs: Sequence[Log]) -> Fill | None:
        swaps = _SWAP.emitted(self.address, logs)
        if not swaps:
            return None
        # A token that sells its collected tax does so before the wallet's own swap.
        _, _, in0, in1, out0, out1 = swaps[-1]
        return Fill(in0, out1) if sell < self.other(sell) else Fill(in1, out0)

    def _pays_coin(self, asset: str) -> bool:
        return asset == self.quote == self.wrapped_native


class UniswapV2:
    def __init__(self, entry: Venue, chain: Chain) -> None:
        self.name = entry.name or "Uniswap v2"
        self._entry = entry
        self._wrapped_native = chain.wrapped_native

    async def pools(self, snapshot: Snapshot, token: str, quote: str) -> Sequence[Pool]:
        pair = await self._pair(snapshot, (token, quote))
        if pair == ZERO_ADDRESS:
            return []
        reserves, fee = await asyncio.gather(
            snapshot.view(pair, _GET_RESERVES), self._fee(snapshot)
        )
        if reserves is None:
            raise _misconfigured()
        token_reserve, depth = reserves if token < quote else reversed(reserves)
        pool = V2Pool(
            venue=self.name,
            address=pair,
            token=token,
            quote=quote,
            depth=depth if token_reserve else 0,
            price=Fraction(depth, token_reserve or 1),
            fee=fee,
            token_reserve=token_reserve,
            router=self._entry.router,
            wrapped_native=self._wrapped_native,
        )
        return [pool]

    async def has_pool(self, snapshot: Snapshot, address: str, assets: tuple[str, str]) -> bool:
        return await self._pair(snapshot, assets) == address

    async def _pair(self, snapshot: Snapshot, assets: tuple[str, str]) -> str:
        pair: str | None = await snapshot.view(self._entry.factory, _GET_PAIR, *assets)
        if pair is None:
            raise _misconfigured()
        return pair

    async def _fee(self, snapshot: Snapshot) -> Decimal:
        """Forks differ, so the router is asked what a swap pays in a bottomless pool."""
        paid = await snapshot.view(self._entry.router, _GET_AMOUNT_OUT, 10**12, 10**33, 10**33)
        if not paid or paid > 10**12:
            raise _misconfigured()
        return round(Decimal(10**12 - paid).scaleb(-10), 4)


def _misconfigured() -> UnreadableError:
    return UnreadableError(
        "a configured venue does not answer as a v2 exchange",
        "The operator should check its factory and router.",
    )


VENUE = UniswapV2
