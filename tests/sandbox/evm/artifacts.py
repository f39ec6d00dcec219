"""Compiles the tests' own contracts, which may import the demo's."""

from pathlib import Path

from tick.sandbox.evm.artifacts import Artifact, compile_contract

_CONTRACTS = Path(__file__).parent / "contracts"


def compiled(file: str, contract: str) -> Artifact:
    """For example, `compiled("Powers.sol", "Mintable")`."""
    return compile_contract(file, contract, _CONTRACTS)
