"""Deploys to and transacts on a local chain. Each transaction is mined at once."""

from collections.abc import Sequence
from itertools import count
from operator import itemgetter
from typing import Any

import httpx
from eth_utils.crypto import keccak

from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.calls import Outcome
from tick.sandbox.evm.artifacts import Artifact
from tick.sandbox.evm.toolchain import SandboxError

ETHER = 10**18
_GAS = 15_000_000


class SandboxClient:
    def connect(self, url: str, http: httpx.Client) -> None:
        self.url = url
        self._http = http
        self._wallets = count()
        self.deployer = self.new_wallet(10**9 * ETHER)
        """The sender wherever none is named."""

    def reply(self, method: str, *params: Any) -> dict[str, Any]:
        """The node's whole answer to one call, with its `result` or its `error`."""
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return dict(self._http.post(self.url, json=request).json())

    def replies(self, calls: Sequence[tuple[str, Sequence[Any]]]) -> list[dict[str, Any]]:
        """The answers to several (method, params), in their order, from one request."""
        batch = [
            {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            for number, (method, params) in enumerate(calls)
        ]
        replies = self._http.post(self.url, json=batch).json() if batch else []
        return sorted(replies, key=itemgetter("id"))

    def rpc(self, method: str, *params: Any) -> Any:
        reply = self.reply(method, *params)
        if "error" in reply:
            raise SandboxError(f"{method}: {reply['error']['message']}")
        return reply["result"]

    def wait(self, seconds: int) -> None:
        """Mine an empty block that much later."""
        self.rpc("evm_increaseTime", seconds)
        self.rpc("evm_mine")

    def new_wallet(self, coins: int = 10**6 * ETHER) -> str:
        """The same addresses in the same order on every run."""
        wallet = "0x" + keccak(text=f"sandbox wallet {next(self._wallets)}")[:20].hex()
        self.rpc("anvil_setBalance", wallet, hex(coins))
        return wallet

    def deploy(self, artifact: Artifact, *arguments: Any, sender: str | None = None) -> str:
        receipt = self._transact(None, artifact.creation(*arguments), sender, 0)
        return str(receipt["contractAddress"]).lower()

    def send(
        self, to: str, signature: str, *arguments: Any, sender: str | None = None, value: int = 0
    ) -> Any:
        """`send(token, "transfer(address,uint256)", friend, 1)` gives the receipt."""
        return self._transact(to, Function(signature)(*arguments), sender, value)

    def call(self, to: str, signature: str, returns: str, *arguments: Any) -> Any:
        """`call(token, "balanceOf(address)", "uint256", holder)`."""
        function = Function(signature, returns)
        data = self.rpc("eth_call", {"to": to, "data": "0x" + function(*arguments).hex()}, "latest")
        return function.result(Outcome(True, bytes.fromhex(data[2:])))

    def _transact(self, to: str | None, data: bytes, sender: str | None, value: int) -> Any:
        transaction = {
            "from": sender or self.deployer,
            "to": to,
            "data": "0x" + data.hex(),
            "value": hex(value),
            "gas": hex(_GAS),
        }
        receipt = self.rpc("eth_sendTransactionSync", transaction)
        if receipt["status"] != "0x1":
            # A receipt has no reason, so the call is repeated to raise with one.
            self.rpc("eth_call", transaction, "latest")
            raise SandboxError("The transaction reverted.")
        return receipt
