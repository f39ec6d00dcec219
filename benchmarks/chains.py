"""The local chains, each started when a benchmark first needs it."""

import asyncio
from contextlib import ExitStack
from functools import cached_property
from typing import Any

from tick.config.settings import Settings, load_settings
from tick.sandbox import stories
from tick.sandbox.evm.chain import EvmSandbox
from tick.sandbox.evm.stage import EvmStage
from tick.sandbox.loopback import serve
from tick.sandbox.relay import Relay
from tick.sandbox.solana.chain import SolanaSandbox
from tick.sandbox.solana.plans import UNLIMITED
from tick.sandbox.solana.stage import SolanaStage

UPSTREAM_SECONDS = 0.05


class Chains(ExitStack):
    @cached_property
    def solana(self) -> SolanaSandbox:
        return self.enter_context(SolanaSandbox())

    @cached_property
    def evm(self) -> EvmSandbox:
        return self.enter_context(EvmSandbox())

    @cached_property
    def solana_stage(self) -> SolanaStage:
        return SolanaStage(self.solana)

    @cached_property
    def solana_token(self) -> str:
        """A plain one: no powers, one pool, one page of history."""
        return stories.organic(self.solana_stage)

    @cached_property
    def evm_token(self) -> str:
        return stories.organic(EvmStage(self.evm))

    def distant_solana(self, seconds: float = UPSTREAM_SECONDS) -> dict[str, Any]:
        return {"solana": {"rpc_url": self.solana.endpoint(UNLIMITED, seconds).url}}

    def distant_evm(self, seconds: float = UPSTREAM_SECONDS) -> dict[str, Any]:
        relay = Relay(self.evm.url, lambda _: asyncio.sleep(seconds))
        return {"sandbox": self.evm.config | {"rpc_url": self.enter_context(serve(relay.app))}}


def local_settings(chains: dict[str, Any]) -> Settings:
    return load_settings({"builtin": False, "chains": chains})
