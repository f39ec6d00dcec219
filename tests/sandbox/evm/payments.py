"""Payments between wallets on anvil, each mined at once."""

from functools import cached_property

from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.chain import EvmSandbox
from tests.sandbox.misuse import Bait
from tick.sandbox.evm.chain import COIN_PRICE_USD, DOLLAR
from tick.sandbox.evm.client import ETHER
from tick.sandbox.evm.scenarios import launch

_TRANSFER_FROM = "transferFrom(address,address,uint256)"
_GAS = 300_000
_PLAIN_GAS = 21_000
_BUSY_NONCE = 1_000_000


class EvmPayments:
    def __init__(self, sandbox: EvmSandbox) -> None:
        self._sandbox = sandbox

    @cached_property
    def exchange(self) -> str:
        sandbox = self._sandbox
        exchange = sandbox.new_wallet()
        sandbox.rpc("anvil_setNonce", exchange, hex(_BUSY_NONCE))
        self.pay(sandbox.deployer, exchange, 10**8)
        return exchange

    @cached_property
    def bridge(self) -> str:
        return self._sandbox.deploy(compiled("Payments.sol", "Vault"))

    @cached_property
    def counterfeit(self) -> str:
        return self._sandbox.deploy(compiled("Payments.sol", "Counterfeit"))

    def address(self, like: str | None = None) -> str:
        new = self._sandbox.new_wallet(0)
        return like[:6] + new[6:-4] + like[-4:] if like else new

    def pay(self, sender: str, recipient: str, usd: int) -> None:
        self._dollars(sender, "transfer(address,uint256)", recipient, usd * DOLLAR)

    def pay_coin(self, sender: str, recipient: str, usd: int | None = None) -> None:
        rpc = self._sandbox.rpc
        price, gas = int(rpc("eth_gasPrice"), 16), _GAS if usd else _PLAIN_GAS
        rest = int(rpc("eth_getBalance", sender, "latest"), 16) - gas * price
        terms = {
            "value": hex(_coins(usd) if usd else rest),
            "gas": hex(gas),
            "gasPrice": hex(price),
        }
        rpc("eth_sendTransactionSync", {"from": sender, "to": recipient} | terms)

    def bait(self, lookalike: str, victim: str, bait: Bait) -> None:
        sandbox = self._sandbox
        if bait == "empty":
            self._dollars(sandbox.deployer, _TRANSFER_FROM, victim, lookalike, 0)
        elif bait == "dust":
            self.pay_coin(self.exchange, lookalike, 200)
            self.pay(self.exchange, lookalike, 1)
            self._dollars(lookalike, "transfer(address,uint256)", victim, DOLLAR // 100)
        else:
            self.forge(victim, lookalike, 5_000)

    def forge(self, sender: str, recipient: str, usd: int, times: int = 1) -> None:
        """Emit Transfer logs from a counterfeit token, for transfers that never happened."""
        claim = (sender, recipient, usd * DOLLAR, times)
        self._sandbox.send(self.counterfeit, "claim(address,address,uint256,uint256)", *claim)

    def take(self, owner: str, recipient: str, usd: int) -> None:
        spender = self._sandbox.new_wallet()
        self._dollars(owner, "approve(address,uint256)", spender, usd * DOLLAR)
        self._dollars(spender, _TRANSFER_FROM, owner, recipient, usd * DOLLAR)

    def buy(self, wallet: str, usd: int) -> str:
        token = launch(self._sandbox, compiled("Plain.sol", "PlainToken"), "Bought", "BUY").token
        self._sandbox.v2.buy(token, _coins(usd), wallet)
        return token

    def wait(self, seconds: int) -> None:
        self._sandbox.rpc("evm_increaseTime", seconds)
        self._sandbox.rpc("evm_mine")

    def _dollars(self, sender: str, signature: str, *arguments: object) -> None:
        self._sandbox.send(self._sandbox.stablecoin, signature, *arguments, sender=sender)


def _coins(usd: int) -> int:
    return usd * ETHER // COIN_PRICE_USD
