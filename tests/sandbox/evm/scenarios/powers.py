"""Tokens over which someone has a power, and the accounts that can hold one."""

from typing import Any

from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.chain import EvmSandbox
from tick.chains.evm.rpc.abi import Function
from tick.sandbox.evm.artifacts import Artifact, packaged
from tick.sandbox.evm.scenarios import Launch, launch
from tick.sandbox.evm.scenarios import renounce as renounce

_DAY = 86_400
_INITIALIZE = Function("initialize(address)")


def powers_token(sandbox: EvmSandbox, contract: str, *arguments: Any) -> str:
    """A contract of Powers.sol, with no pool."""
    return sandbox.deploy(compiled("Powers.sol", contract), *arguments)


def pooled_token(sandbox: EvmSandbox, file: str, contract: str, *arguments: Any) -> Launch:
    """For a token that is told its pool."""
    launched = launch(sandbox, compiled(file, contract), *arguments)
    sandbox.send(launched.token, "setPool(address)", launched.pool)
    return launched


def openzeppelin(contract: str) -> Artifact:
    return packaged(f"@openzeppelin/contracts/build/contracts/{contract}.json")


def logic(sandbox: EvmSandbox, contract: str = "Logic") -> str:
    return sandbox.deploy(compiled("Upgrades.sol", contract))


def proxy(sandbox: EvmSandbox, contract: str, *arguments: Any) -> str:
    """One of OpenZeppelin's. `arguments` are those before the initializer's data."""
    return sandbox.deploy(openzeppelin(contract), *arguments, _INITIALIZE(sandbox.deployer))


def initialized(sandbox: EvmSandbox, token: str) -> str:
    sandbox.send(token, "initialize(address)", sandbox.deployer)
    return token


def clone(sandbox: EvmSandbox, target: str) -> str:
    """As EIP-1167 lays it out."""
    code = f"3d602d80600a3d3981f3363d3d373d3d3d363d73{target[2:]}5af43d82803e903d91602b57fd5bf3"
    return initialized(sandbox, sandbox.deploy(Artifact(bytes.fromhex(code), ())))


def shared_wallet(sandbox: EvmSandbox, threshold: int, signers: int) -> str:
    owners = [sandbox.new_wallet() for _ in range(signers)]
    return sandbox.deploy(compiled("Upgrades.sol", "SharedWallet"), owners, threshold)


def timelock(sandbox: EvmSandbox, delay: int = 2 * _DAY) -> str:
    members = [sandbox.deployer]
    timelock = openzeppelin("TimelockController")
    return sandbox.deploy(timelock, delay, members, members, sandbox.deployer)
