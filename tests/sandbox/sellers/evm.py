"""x402 payments, and ERC-8004 agents and reviews, on anvil."""

from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import Any

from tests.sandbox.evm.artifacts import compiled
from tick.chains.evm.wallet.x402 import PROXIES
from tick.sandbox.evm.client import SandboxClient

_FEEDBACK = "giveFeedback(uint256,int128,uint8,string,string,string,string,bytes32)"
_NO_DEADLINE = 2**64
_CENT = 10**4
_BUSY_NONCE = 1_000_000
_RUSH = 200
_AUTHORIZED = "transferWithAuthorization(address,address,uint256,uint256,uint256,bytes32,bytes)"
_SETTLE = "settle(((address,uint256),uint256,uint256),address,(address,uint256),bytes)"


class Registries:
    def __init__(self, sandbox: SandboxClient) -> None:
        self._sandbox = sandbox
        self.identity = sandbox.deploy(compiled("Registries.sol", "Identities"))
        self.reputation = sandbox.deploy(compiled("Registries.sol", "Reputations"), self.identity)

    @property
    def config(self) -> dict[str, Any]:
        """The fields to set in the sandbox's `[chains.NAME]` entry."""
        return {"identity_registry": self.identity, "reputation_registry": self.reputation}

    def register(self, owner: str, uri: str = "") -> int:
        """Register an agent that is paid at its owner's address, and return its id."""
        receipt = self._sandbox.send(self.identity, "register(string)", uri, sender=owner)
        return int(receipt["logs"][0]["topics"][3], 16)

    def pay_at(self, agent: int, owner: str, wallet: str) -> None:
        setting = "setAgentWallet(uint256,address,uint256,bytes)"
        self._sandbox.send(self.identity, setting, agent, wallet, _NO_DEADLINE, b"", sender=owner)

    def rate(self, agent: int, reviewer: str, value: int, tag: str = "starred") -> None:
        terms = (agent, value, 0, tag, "", "", "", bytes(32))
        self._sandbox.send(self.reputation, _FEEDBACK, *terms, sender=reviewer)


class EvmSellerBuilder:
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
        """Pay each payee through a public batch-transfer contract."""
        send, each = self._sandbox.send, cents * _CENT
        send(self.dollar, "approve(address,uint256)", self._spreader, 2**255, sender=sender)
        spread = "spread(address,address[],uint256)"
        send(self._spreader, spread, self.dollar, payees, each, sender=sender)

    def rush(self, seller: str, payers: int, cents: int) -> None:
        """Let that many new wallets pay the seller once each."""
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
