"""A local Solana that serves for as long as a block runs."""

from contextlib import ExitStack
from typing import Any, Self

from tick.sandbox.loopback import serve
from tick.sandbox.solana.endpoint import Endpoint
from tick.sandbox.solana.engine import Engine
from tick.sandbox.solana.front import attach, front
from tick.sandbox.solana.plans import Plan


class SolanaSandbox(Engine):
    url: str

    def __enter__(self) -> Self:
        self._app = front(self)
        self._serving = ExitStack()
        self.url = self._serving.enter_context(serve(self._app))
        return self

    def __exit__(self, *_: object) -> None:
        self._serving.close()

    @property
    def config(self) -> dict[str, Any]:
        """The `[chains.solana]` table that points Tick here."""
        return {"rpc_url": self.url}

    def endpoint(self, plan: Plan, latency: float = 0) -> Endpoint:
        """Another way to the same chain, with limits and counts of its own. `latency` is seconds
        added to each reply."""
        path = f"/{len(self._app.routes)}"
        endpoint = Endpoint(self, plan, self.url + path, latency)
        attach(self._app, path, endpoint)
        return endpoint
