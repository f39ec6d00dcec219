"""x402 payments on anvil."""

from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import Any

from tests.sandbox.evm.artifacts import compiled
from tick.chains.evm.wallet.x402 import PROXIES
from tick.sandbox.evm.client import SandboxClient

_CENT = 10**4
_NO_DEADLINE = 2**64
_BUSY_NONCE = 1_000_000
_RUSH = 200
_AUTHORIZED = "transferWithAuthorization(address,address,uint256,uint256,uint256,bytes32,bytes)"
_SETTLE = "settle(((address,uint256),uint256,uint256),address,(address,uint256),bytes)"


class EvmMarket:
    def __init__(self, sandbox: SandboxClient, *, permit2: bool = False) -> None:
        """Buyers pay by EIP-3009, or with `permit2` through the x402 proxy."""
        self._sandbox, self._permit2, self._numbers = sandbox, permit2, count(1)
        self.dollar = self._deploy("GaslessDollar")
        self.facilitator = sandbox.new_wallet()
        code = sandbox.rpc("eth_getCode", self._deploy("SettlementProxy"), "latest")
        sandbox.rpc("anvil_setCode", PROXIES[0], code)

    @property
    def config(self) -> dict[str, Any]:
        """The fields to set in the sandbox's `[chains.NAME]` entry."""
        return {"stablecoins": [self.dollar]}

    @cached_property
    def exchange(self) -> str:
        exchange = self.wallet()
        self._sandbox.rpc("anvil_setNonce", exchange, hex(_BUSY_NONCE))
        self._sandbox.send(self.dollar, "mint(address,uint256)", exchange, 10**12 * _CENT)
        self.send(exchange, self.wallet(), 10**8)
        return exchange

    def wallet(self) -> str:
        return self._sandbox.new_wallet()

    def send(self, sender: str, recipient: str, cents: int) -> None:
        transfer = "transfer(address,uint256)"
        self._sandbox.send(self.dollar, transfer, recipient, cents * _CENT, sender=sender)

    def pay(self, buyer: str, seller: str, cents: int) -> None:
        send, amount, nonce = self._sandbox.send, cents * _CENT, next(self._numbers)
        if self._permit2:
            send(self.dollar, "approve(address,uint256)", PROXIES[0], amount, sender=buyer)
            permit = ((self.dollar, amount), nonce, _NO_DEADLINE)
            send(PROXIES[0], _SETTLE, permit, buyer, (seller, 0), b"", sender=self.facilitator)
        else:
            terms = (amount, 0, _NO_DEADLINE, nonce.to_bytes(32), b"")
            send(self.dollar, _AUTHORIZED, buyer, seller, *terms, sender=self.facilitator)

    def spread(self, sender: str, payees: Sequence[str], cents: int) -> None:
        """To each, through a public contract."""
        send, each = self._sandbox.send, cents * _CENT
        send(self.dollar, "approve(address,uint256)", self._spreader, 2**255, sender=sender)
        spread = "spread(address,address[],uint256)"
        send(self._spreader, spread, self.dollar, payees, each, sender=sender)

    def rush(self, seller: str, payers: int, cents: int) -> None:
        """So many new wallets pay once each."""
        rush, first = self._deploy("Rush"), int(self.wallet(), 16)
        for done in range(0, payers, _RUSH):
            terms = (seller, first + done, min(_RUSH, payers - done), cents * _CENT)
            self._sandbox.send(
                rush, "pay(address,address,uint160,uint160,uint256)", self.dollar, *terms
            )

    def wait(self, seconds: int) -> None:
        self._sandbox.rpc("evm_increaseTime", seconds)
        self._sandbox.rpc("evm_mine")

    @cached_property
    def _spreader(self) -> str:
        return self._sandbox.deploy(compiled("Holding.sol", "Courier"))

    def _deploy(self, contract: str) -> str:
        return self._sandbox.deploy(compiled("Selling.sol", contract))
