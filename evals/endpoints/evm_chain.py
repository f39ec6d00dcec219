"""A built-in EVM chain rebuilt on anvil: its id, and as many of each contract as it lists."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.chain import EvmSandbox
from tests.sandbox.evm.forks import Aerodrome, PancakeSwapV3, Slipstream
from tests.sandbox.evm.lockers import Lockers
from tests.sandbox.evm.uniswap_v3 import UniswapV3
from tick.config.settings import shipped_table
from tick.sandbox.evm.uniswap_v2 import UniswapV2

_KEPT_STATES = 2_500
_MAIN_VENUES = {"uniswap_v2": "v2", "uniswap_v3": "v3", "uniswap_v4": "v4", "pons": "pons"}
_OTHER_VENUES: dict[str, Any] = {
    "uniswap_v2": UniswapV2,
    "uniswap_v3": UniswapV3,
    "pancakeswap_v3": PancakeSwapV3,
    "aerodrome": Aerodrome,
    "slipstream": Slipstream,
}


@dataclass(frozen=True)
class LocalChain:
    name: str
    sandbox: EvmSandbox
    addresses: dict[str, Any]
    """The fields of the chain's entry that name contracts."""

    def public_entry(self, url: str) -> dict[str, Any]:
        """Return the built-in chain entry with its endpoint's limits, pointed at this URL."""
        return {**builtin_entry(self.name), **self.addresses, "rpc_url": url}

    def own_entry(self, url: str) -> dict[str, Any]:
        """Return the chain entry that an operator gets by configuring a node of their own."""
        return self.addresses | {"rpc_url": url}


def builtin_entry(name: str) -> dict[str, Any]:
    return dict(shipped_table("config/builtin/chains.toml")[name])


@contextmanager
def local_chain(name: str) -> Iterator[LocalChain]:
    entry = builtin_entry(name)
    with EvmSandbox(entry["chain_id"], kept_states=_KEPT_STATES) as sandbox:
        dollars = [_unheld_token(sandbox) for _ in entry["stablecoins"][1:]]
        code = sandbox.rpc("eth_getCode", _unheld_token(sandbox), "latest")
        for asset in shipped_table("config/builtin/pinned.toml").get(name, []):
            sandbox.rpc("anvil_setCode", asset["address"], code)
        addresses = {
            "wrapped_native": sandbox.wrapped_native,
            "stablecoins": [sandbox.stablecoin, *dollars],
            "venues": _venues(sandbox, [venue["kind"] for venue in entry["venues"]]),
            "lockers": {
                kind: _lockers(sandbox, kind, len(listed))
                for kind, listed in entry["lockers"].items()
            },
        }
        yield LocalChain(name, sandbox, addresses)


def _unheld_token(sandbox: EvmSandbox) -> str:
    return sandbox.deploy(compiled("Plain.sol", "CustomToken"), "Other Dollar", "OUSD", 6, 10**15)


def _venues(sandbox: EvmSandbox, kinds: list[str]) -> list[dict[str, str]]:
    """Deploy a venue for each kind. The first of a kind is the sandbox's own, on which tokens are
    launched."""
    return [
        getattr(sandbox, _MAIN_VENUES[kind]).config
        if kind in _MAIN_VENUES and kind not in kinds[:place]
        else _OTHER_VENUES[kind](sandbox, sandbox.wrapped_native).config
        for place, kind in enumerate(kinds)
    ]


def _lockers(sandbox: EvmSandbox, kind: str, count: int) -> list[str]:
    if kind == "pons":
        return [sandbox.pons.locker] * count
    addresses = sandbox.lockers.config[kind]
    while len(addresses) < count:
        addresses += Lockers(sandbox).config[kind]
    return addresses[:count]
