"""The local Solana behind providers' plans."""

from tests.sandbox.solana.endpoint import Endpoint, attach
from tests.sandbox.solana.plans import HELIUS_FREE_UNPACED, Plan
from tick.sandbox.solana.chain import LocalSolana


class SolanaSandbox(LocalSolana):
    """Its own URL serves Helius's free plan without the rate limits."""

    def endpoint(self, plan: Plan, latency: float = 0) -> Endpoint:
        """Serve the same chain at a new URL, with its own limits and counters. `latency` is
        seconds added to each reply."""
        path = f"/{len(self._app.routes)}"
        endpoint = Endpoint(self, plan, self.url + path, latency)
        attach(self._app, path, endpoint)
        return endpoint

    def _add_routes(self) -> None:
        attach(self._app, "", Endpoint(self, HELIUS_FREE_UNPACED, url="", latency=0))
