"""Uniswap v2 on the local chain."""

from tick.chains.evm.venues.venue import NO_DEADLINE
from tick.sandbox.evm.artifacts import packaged
from tick.sandbox.evm.client import SandboxClient


class UniswapV2:
    def __init__(self, client: SandboxClient, wrapped_native: str) -> None:
        self._client = client
        self._wrapped_native = wrapped_native
        self.factory = client.deploy(
            packaged("@uniswap/v2-core/build/UniswapV2Factory.json"), client.deployer
        )
        self.router = client.deploy(
            packaged("@uniswap/v2-periphery/build/UniswapV2Router02.json"),
            self.factory,
            wrapped_native,
        )

    @property
    def config(self) -> dict[str, str]:
        return {"kind": "uniswap_v2", "factory": self.factory, "router": self.router}

    def pair(self, token: str, quote: str | None = None) -> str:
        """Return the pair's address, creating the pair if needed. The quote asset defaults to the
        wrapped coin."""
        assets = (token, quote or self._wrapped_native)
        lookup = (self.factory, "getPair(address,address)", "address", *assets)
        if not int(self._client.call(*lookup), 16):
            self._client.send(self.factory, "createPair(address,address)", *assets)
        return str(self._client.call(*lookup))

    def open_pool(
        self,
        token: str,
        tokens: int,
        depth: int,
        *,
        quote: str | None = None,
        provider: str | None = None,
        lp_to: str | None = None,
    ) -> str:
        """`provider` puts in `tokens` and `depth` of the quote asset, both in raw units."""
        send, provider = self._client.send, provider or self._client.deployer
        pair = self.pair(token, quote)
        if quote is None:
            send(self._wrapped_native, "deposit()", sender=provider, value=depth)
        for asset, amount in ((token, tokens), (quote or self._wrapped_native, depth)):
            send(asset, "transfer(address,uint256)", pair, amount, sender=provider)
        send(pair, "mint(address)", lp_to or provider, sender=provider)
        return pair

    def withdraw(self, pair: str, provider: str, percent: int = 100) -> None:
        held = self._client.call(pair, "balanceOf(address)", "uint256", provider)
        send = self._client.send
        send(pair, "transfer(address,uint256)", pair, held * percent // 100, sender=provider)
        send(pair, "burn(address)", provider, sender=provider)

    def buy(self, token: str, coins: int, buyer: str) -> None:
        self._client.send(
            self.router,
            "swapExactETHForTokensSupportingFeeOnTransferTokens(uint256,address[],address,uint256)",
            *(0, [self._wrapped_native, token], buyer, NO_DEADLINE),
            sender=buyer,
            value=coins,
        )

    def sell(self, token: str, tokens: int, seller: str) -> None:
        self._client.send(token, "approve(address,uint256)", self.router, tokens, sender=seller)
        self._client.send(
            self.router,
            "swapExactTokensForETHSupportingFeeOnTransferTokens"
            "(uint256,uint256,address[],address,uint256)",
            *(tokens, 0, [token, self._wrapped_native], seller, NO_DEADLINE),
            sender=seller,
        )
