"""The HTTP routes in front of the engine."""

from starlette.applications import Starlette

from tick.sandbox.solana.endpoint import Endpoint
from tick.sandbox.solana.engine import Engine
from tick.sandbox.solana.plans import HELIUS_FREE_UNPACED


def front(engine: Engine) -> Starlette:
    """At its root is Helius's free plan without its rates."""
    app = Starlette()
    attach(app, "", Endpoint(engine, HELIUS_FREE_UNPACED, url="", latency=0))
    return app


def attach(app: Starlette, path: str, endpoint: Endpoint) -> None:
    for rpc_path in {path or "/", path + "/"}:
        app.add_route(rpc_path, endpoint.rpc, ["POST"])
    app.add_route(path + "/v1/wallet/{wallet}/funded-by", endpoint.funded_by)
