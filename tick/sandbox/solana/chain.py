"""The local Solana, served over JSON-RPC on loopback."""

from contextlib import ExitStack
from typing import Any, Self

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse

from tick.sandbox.loopback import serve
from tick.sandbox.solana.engine import Engine
from tick.sandbox.solana.methods import answer


class LocalSolana(Engine):
    """A context manager that serves the engine."""

    url: str

    def __enter__(self) -> Self:
        self._app = Starlette()
        self._add_routes()
        self._serving = ExitStack()
        self.url = self._serving.enter_context(serve(self._app))
        return self

    def __exit__(self, *_: object) -> None:
        self._serving.close()

    @property
    def config(self) -> dict[str, Any]:
        """The `[chains.solana]` table that points Tick at this chain."""
        return {"rpc_url": self.url}

    def _add_routes(self) -> None:
        self._app.add_route("/", self._rpc, ["POST"])

    async def _rpc(self, request: Request) -> JSONResponse:
        body = await request.json()
        if isinstance(body, list):
            return JSONResponse([answer(self, call) for call in body])
        return JSONResponse(answer(self, body))
