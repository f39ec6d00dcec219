"""A local Solana that serves for as long as a block runs."""

from contextlib import ExitStack
from typing import Any, Self

from tick.sandbox.loopback import serve
from tick.sandbox.solana.engine import Engine
from tick.sandbox.solana.front import front


class SolanaSandbox(Engine):
    url: str

    def __enter__(self) -> Self:
        self._serving = ExitStack()
        self.url = self._serving.enter_context(serve(front(self)))
        return self

    def __exit__(self, *_: object) -> None:
        self._serving.close()

    @property
    def config(self) -> dict[str, Any]:
        """The `[chains.solana]` table that points Tick here."""
        return {"rpc_url": self.url}
