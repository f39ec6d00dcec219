"""Runs launch scenarios on anvil and Uniswap v2. Transactions are queued until `wait` mines
them."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

from tick.chains.evm.history.creation import created_address
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.venues.venue import NO_DEADLINE
from tick.sandbox.evm.artifacts import compile_contract
from tick.sandbox.evm.chain import DOLLAR, LocalEvm
from tick.sandbox.evm.client import ETHER
from tick.sandbox.evm.scenarios import BURN_ADDRESS
from tick.sandbox.evm.toolchain import SandboxError

_ADD_LIQUIDITY = Function("addLiquidityETH(address,uint256,uint256,uint256,address,uint256)")
_BUY = Function("swapETHForExactTokens(uint256,address[],address,uint256)")
_BUY_TOGETHER = Function("buy(address,address[],address[],uint256[])")
_SELL = Function("swapExactTokensForETH(uint256,uint256,address[],address,uint256)")
_SUPPLY = 10**9 * ETHER
_DEPTH = 50 * ETHER
# A funder passes on a part of what it has, so this must last for several hops.
_FUNDING = 10**8 * ETHER
_PART = 30
_STABLE_FUNDING = 1_000 * DOLLAR
_BUSY_NONCE = 1_000_000
_GAS = 6_000_000


class EvmLaunchBuilder:
    def __init__(self, sandbox: LocalEvm) -> None:
        self._sandbox = sandbox
        self._queue: list[dict[str, Any]] = []
        self._funds: dict[str, int] = {}
        self._queued_by: Counter[str] = Counter()

    @cached_property
    def exchange(self) -> str:
        return self._busy_wallet()

    def wallet(self, funder: str | None = None, *, stablecoin: bool = False) -> str:
        wallet = self._sandbox.new_wallet(0)
        funder = funder or self._busy_wallet()
        if stablecoin:
            dollar = self._sandbox.stablecoin
            self._send(self._sandbox.deployer, dollar, erc20.TRANSFER(funder, _STABLE_FUNDING))
            self._send(funder, dollar, erc20.TRANSFER(wallet, _STABLE_FUNDING))
            funder = self._busy_wallet()
        amount = self._funds[funder] // _PART if funder in self._funds else _FUNDING
        if funder in self._funds:
            self._funds[funder] -= amount
        self._funds[wallet] = amount
        self._send(funder, wallet, value=amount)
        return wallet

    def launch(self, dev: str, symbol: str, kept: Decimal = Decimal(0)) -> str:
        token, router = created_address(dev, self._next_nonce(dev)), self._sandbox.v2.router
        pooled = _SUPPLY - _amount(kept)
        self._send(dev, None, compile_contract("Plain.sol", "PlainToken").creation(symbol, symbol))
        self._send(dev, token, erc20.APPROVE(router, pooled))
        self._send(
            dev, router, _ADD_LIQUIDITY(token, pooled, 0, 0, BURN_ADDRESS, NO_DEADLINE), _DEPTH
        )
        return token

    def buy(
        self, token: str, buyers: Sequence[tuple[str, Decimal]], *, together: bool = False
    ) -> None:
        router, path = self._sandbox.v2.router, [self._sandbox.wrapped_native, token]
        wallets, amounts = [buyer for buyer, _ in buyers], [_amount(share) for _, share in buyers]
        # The router refunds what a buy does not need.
        if together:
            order = _BUY_TOGETHER(router, path, wallets, amounts)
            self._send(wallets[0], self._basket, order, self._spendable(wallets[0]))
            return
        for wallet, amount in zip(wallets, amounts, strict=True):
            order = _BUY(amount, path, wallet, NO_DEADLINE)
            self._send(wallet, router, order, self._spendable(wallet))

    def sell(self, token: str, seller: str, share: Decimal) -> None:
        router, path = self._sandbox.v2.router, [token, self._sandbox.wrapped_native]
        self._send(seller, token, erc20.APPROVE(router, _amount(share)))
        self._send(seller, router, _SELL(_amount(share), 0, path, seller, NO_DEADLINE))

    def transfer(self, token: str, sender: str, recipient: str, share: Decimal) -> None:
        self._send(sender, token, erc20.TRANSFER(recipient, _amount(share)))

    def wait(self, seconds: int) -> None:
        rpc = self._sandbox.rpc
        now = self._sandbox.now()
        rpc("evm_setAutomine", False)
        try:
            hashes = self._submit()
            while hashes and not rpc("eth_getTransactionReceipt", hashes[-1]):
                self._mine(now)
                if not rpc("eth_getBlockByNumber", "latest", False)["transactions"]:
                    break
            self._mine(now + seconds)
        finally:
            rpc("evm_setAutomine", True)
        for number, sent in enumerate(hashes):
            if (rpc("eth_getTransactionReceipt", sent) or {}).get("status") != "0x1":
                raise SandboxError(f"Transaction {number} of the block failed.")

    @cached_property
    def _basket(self) -> str:
        # It is not deployed by the sandbox's deployer, whose next nonce may already be queued.
        creator = self._sandbox.new_wallet()
        self._send(creator, None, compile_contract("Basket.sol", "Basket").creation())
        return created_address(creator, 0)

    def _busy_wallet(self) -> str:
        """Create a wallet with so high a nonce that Tick stops tracing funds at it, as at an
        exchange."""
        wallet = self._sandbox.new_wallet(_FUNDING * _BUSY_NONCE)
        self._sandbox.rpc("anvil_setNonce", wallet, hex(_BUSY_NONCE))
        return wallet

    def _spendable(self, wallet: str) -> int:
        return min(self._funds.get(wallet, _FUNDING) // 2, 10**4 * ETHER)

    def _next_nonce(self, sender: str) -> int:
        mined = int(self._sandbox.rpc("eth_getTransactionCount", sender, "latest"), 16)
        return mined + self._queued_by[sender]

    def _send(self, sender: str, to: str | None, data: bytes = b"", value: int = 0) -> None:
        self._queued_by[sender] += 1
        self._queue.append(
            {"from": sender, "to": to, "data": "0x" + data.hex(), "value": hex(value)}
        )

    def _submit(self) -> list[str]:
        """Send the queued transactions. anvil refuses a sender with no balance, so each sender is
        lent one until all are in the mempool."""
        rpc, queue = self._sandbox.rpc, self._queue
        owned = {sender: rpc("eth_getBalance", sender, "latest") for sender in self._queued_by}
        self._queue, self._queued_by = [], Counter()
        for sender in owned:
            rpc("anvil_setBalance", sender, hex(_FUNDING * _BUSY_NONCE))
        # At one price, anvil keeps the order of arrival.
        terms = {"gas": hex(_GAS), "gasPrice": hex(10**11)}
        try:
            return [rpc("eth_sendTransaction", transaction | terms) for transaction in queue]
        finally:
            for sender, balance in owned.items():
                rpc("anvil_setBalance", sender, balance)

    def _mine(self, time: int) -> None:
        self._sandbox.rpc("evm_mine", {"timestamp": time})


def _amount(share: Decimal) -> int:
    return int(share * (_SUPPLY // 100))
