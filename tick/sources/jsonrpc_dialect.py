"""What is particular to one kind of JSON-RPC node."""

import re
from collections.abc import Sequence

from tick.sources.jsonrpc_replies import RpcError
from tick.sources.transport import Reply

_INTERNAL_ERROR = -32603
_PASSING = re.compile(
    r"rate.?limit|too many requests|per second|busy|overload|behind|unhealthy|temporar|try again"
    r"|timed? ?out|internal|header not found|credits|quota|capacity",
    re.IGNORECASE,
)


class Dialect:
    def cost(self, method: str) -> int:
        """In the provider's credits. A request costs at least one."""
        return 0

    def screen(self, methods: Sequence[str], reply: Reply) -> None:
        """Raises for a refusal that has a meaning of its own."""

    def is_answer(self, error: RpcError) -> bool:
        """Whether it tells of the chain and not of the node, so that every node would say so."""
        return False

    def is_limit(self, error: RpcError) -> bool:
        """Whether this node would say so again, as it would not after an outage."""
        return error.code != _INTERNAL_ERROR and not _PASSING.search(error.said)
