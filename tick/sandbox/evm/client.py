"""Deploys contracts and sends transactions on anvil, which mines each one at once."""

from collections.abc import Sequence
from itertools import count
from typing import Any

from requests import Session
from requests.adapters import HTTPAdapter
from web3 import HTTPProvider, Web3
from web3.exceptions import Web3RPCError
from web3.types import RPCEndpoint

from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.calls import Outcome
from tick.sandbox.evm.artifacts import Artifact
from tick.sandbox.evm.toolchain import SandboxError

ETHER = 10**18
_GAS = 15_000_000
_CONNECTIONS = 64


class SandboxClient:
    """Helpers over web3. Replies stay raw JSON-RPC and addresses stay in lower case, as Tick
    reads them."""

    def connect(self, url: str, session: Session) -> None:
        # A proxy from the environment could not reach loopback.
        session.trust_env = False
        session.mount(url, HTTPAdapter(pool_maxsize=_CONNECTIONS))
        # A retry could send a transaction twice.
        self._provider = HTTPProvider(url, {"timeout": 60}, session, None)
        # The default middleware adds requests to each transaction, and tests send thousands.
        self.web3 = Web3(self._provider, middleware=[])
        self.url = url
        self._wallets = count()
        self.deployer = self.new_wallet(10**9 * ETHER)
        """The default sender of transactions."""

    def reply(self, method: str, *params: Any) -> dict[str, Any]:
        """Return the node's whole response to one call, with its `result` or its `error`."""
        return dict(self._provider.make_request(RPCEndpoint(method), params))

    def replies(self, calls: Sequence[tuple[str, Sequence[Any]]]) -> list[Any]:
        """Send (method, params) pairs as one batch, and return the responses in their order."""
        batch = [(RPCEndpoint(method), params) for method, params in calls]
        return list(self._provider.make_batch_request(batch)) if batch else []

    def rpc(self, method: str, *params: Any) -> Any:
        """Return the result of one call, or raise SandboxError."""
        try:
            return self.web3.manager.request_blocking(RPCEndpoint(method), params)
        except Web3RPCError as error:
            raise SandboxError(f"{method}: {error.message}") from error

    def now(self) -> int:
        """Return the timestamp of the latest block."""
        return self.web3.eth.get_block("latest")["timestamp"]

    def wait(self, seconds: int) -> None:
        """Mine an empty block that many seconds later."""
        self.rpc("evm_increaseTime", seconds)
        self.rpc("evm_mine")

    def new_wallet(self, coins: int = 10**6 * ETHER) -> str:
        """Create a funded wallet. The addresses are the same on every run."""
        wallet = "0x" + Web3.keccak(text=f"sandbox wallet {next(self._wallets)}")[:20].hex()
        self.rpc("anvil_setBalance", wallet, hex(coins))
        return wallet

    def deploy(self, artifact: Artifact, *arguments: Any, sender: str | None = None) -> str:
        receipt = self._transact(None, artifact.creation(*arguments), sender, 0)
        return str(receipt["contractAddress"]).lower()

    def send(
        self, to: str, signature: str, *arguments: Any, sender: str | None = None, value: int = 0
    ) -> Any:
        """Send a transaction and return its receipt: `send(token, "transfer(address,uint256)",
        friend, 1)`."""
        return self._transact(to, Function(signature)(*arguments), sender, value)

    def call(self, to: str, signature: str, returns: str, *arguments: Any) -> Any:
        """Call a view function: `call(token, "balanceOf(address)", "uint256", holder)`."""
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
