"""Tokens that tax or hinder trades."""

from typing import Any

from tick.sandbox.evm.artifacts import compiled
from tick.sandbox.evm.chain import EvmSandbox
from tick.sandbox.evm.client import ETHER
from tick.sandbox.evm.scenarios.launch import Launch, launch


def plain_token(sandbox: EvmSandbox, **pool: Any) -> Launch:
    return launch(sandbox, compiled("Plain.sol", "PlainToken"), "Plain Token", "PLAIN", **pool)


def trading_token(sandbox: EvmSandbox, contract: str, *arguments: Any, **pool: Any) -> Launch:
    """A contract of Trading.sol. `arguments` are those of its constructor after the router."""
    return launch(sandbox, compiled("Trading.sol", contract), sandbox.v2.router, *arguments, **pool)


def taxed_token(
    sandbox: EvmSandbox, *, buy: int = 0, sell: int = 0, transfer: int = 0, **pool: Any
) -> Launch:
    """Rates are in basis points."""
    return trading_token(sandbox, "TaxToken", buy, sell, transfer, **pool)


def exit_token(sandbox: EvmSandbox, contract: str, *arguments: Any, **pool: Any) -> Launch:
    """A contract of Exits.sol. `arguments` are those of its constructor after the router."""
    return launch(sandbox, compiled("Exits.sol", contract), sandbox.v2.router, *arguments, **pool)


def draw_buyers(sandbox: EvmSandbox, token: str, count: int, coins: int = ETHER // 10) -> list[str]:
    """New wallets, each of which has bought in the v2 pool."""
    buyers = [sandbox.new_wallet() for _ in range(count)]
    for buyer in buyers:
        sandbox.v2.buy(token, coins, buyer)
    return buyers
