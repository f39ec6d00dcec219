"""The local EVM chain with every venue, and the endpoints and indexer that tests read."""

from fractions import Fraction
from functools import cached_property
from typing import Any

from starlette.applications import Starlette

from tests.sandbox.evm.block_numbers import BlockNumbers
from tests.sandbox.evm.blockscout import BlockscoutPlan, FakeBlockscout
from tests.sandbox.evm.endpoint import EvmEndpoint
from tests.sandbox.evm.forks import Aerodrome, PancakeSwapV3, Slipstream
from tests.sandbox.evm.indexer import Indexer
from tests.sandbox.evm.lockers import Lockers
from tests.sandbox.evm.pons import Pons
from tests.sandbox.evm.profiles import Profile
from tests.sandbox.evm.uniswap_v3 import UniswapV3
from tests.sandbox.evm.uniswap_v4 import UniswapV4
from tick.sandbox.evm.chain import LocalEvm
from tick.sandbox.loopback import serve

VENUES = ("v2", "v3", "v4", "pons", "pancake", "aerodrome", "slipstream")


class EvmSandbox(LocalEvm):
    """Venues other than Uniswap v2, and the lockers, are deployed on first use."""

    def __init__(self, chain_id: int = 31337, kept_states: int = 128) -> None:
        super().__init__(chain_id, kept_states)
        self.app = Starlette()
        """Serves the endpoints. Through `httpx.ASGITransport` it needs no socket."""
        self._numberings: dict[tuple[Fraction, int], BlockNumbers] = {}
        self._indexes: dict[BlockNumbers | None, Indexer] = {}

    @property
    def config(self) -> dict[str, Any]:
        """A `[chains.NAME]` entry, with what has been deployed so far."""
        deployed = vars(self)
        return super().config | {
            "venues": [deployed[name].config for name in VENUES if name in deployed],
            "lockers": (self.lockers.config if "lockers" in deployed else {})
            | ({"pons": [self.pons.locker]} if "pons" in deployed else {}),
        }

    def endpoint(self, profile: Profile, latency: float = 0) -> EvmEndpoint:
        """Serve the same chain at a new URL, with a profile's limits and its own counters.
        `latency` is seconds added to each reply."""
        pace = profile.block_seconds, profile.first_block
        blocks = self._numberings.setdefault(pace, BlockNumbers(self.rpc, *pace))
        blocks.refresh()
        path = f"/{len(self.app.routes)}"
        endpoint = EvmEndpoint(self, profile, blocks, self._app_url + path, latency)
        self.app.add_route(path, endpoint.rpc, ["POST"])
        return endpoint

    def blockscout(
        self, plan: BlockscoutPlan, endpoint: EvmEndpoint | None = None, latency: float = 0
    ) -> FakeBlockscout:
        """Serve an index of the chain, in the block numbers of `endpoint` or else anvil's. It
        catches up with new blocks on each request."""
        blocks = endpoint.blocks if endpoint else None
        index = self._indexes.setdefault(blocks, Indexer(self, blocks))
        index.update()
        node = self.endpoint(endpoint.profile.archive()) if endpoint else self
        path = f"/{len(self.app.routes)}"
        blockscout = FakeBlockscout(index, node.reply, plan, self._app_url + path, latency)
        self.app.add_route(path + "/{chain_id:int}/{path:path}", blockscout.serve, ["GET", "POST"])
        return blockscout

    @cached_property
    def _app_url(self) -> str:
        return self._running.enter_context(serve(self.app))

    @cached_property
    def v3(self) -> UniswapV3:
        return UniswapV3(self, self.wrapped_native)

    @cached_property
    def v4(self) -> UniswapV4:
        return UniswapV4(self, self.wrapped_native)

    @cached_property
    def pons(self) -> Pons:
        return Pons(self, self.v4)

    @cached_property
    def pancake(self) -> PancakeSwapV3:
        return PancakeSwapV3(self, self.wrapped_native)

    @cached_property
    def aerodrome(self) -> Aerodrome:
        return Aerodrome(self, self.wrapped_native)

    @cached_property
    def slipstream(self) -> Slipstream:
        return Slipstream(self, self.wrapped_native)

    @cached_property
    def lockers(self) -> Lockers:
        return Lockers(self)
