"""Tokens that tax or hinder trades."""

from typing import Any

from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.chain import EvmSandbox
from tick.sandbox.evm.scenarios import Launch, launch


def plain_token(sandbox: EvmSandbox, **pool: Any) -> Launch:
    return launch(sandbox, compiled("Plain.sol", "PlainToken"), "Plain Token", "PLAIN", **pool)


def trading_token(sandbox: EvmSandbox, contract: str, *arguments: Any, **pool: Any) -> Launch:
    """A contract of Trading.sol. `arguments` are those of its constructor after the router."""
    return launch(sandbox, compiled("Trading.sol", contract), sandbox.v2.router, *arguments, **pool)


def exit_token(sandbox: EvmSandbox, contract: str, *arguments: Any, **pool: Any) -> Launch:
    """A contract of Exits.sol. `arguments` are those of its constructor after the router."""
    return launch(sandbox, compiled("Exits.sol", contract), sandbox.v2.router, *arguments, **pool)
