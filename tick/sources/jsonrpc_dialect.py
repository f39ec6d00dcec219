"""What is particular to one kind of JSON-RPC node."""

import re
from collections.abc import Sequence

import httpx

from tick.sources.jsonrpc_replies import RpcError
from tick.sources.scheduler import Scheduler
from tick.sources.transport import Reply

_INTERNAL_ERROR = -32603
_PASSING = re.compile(
    r"busy|overload|unhealthy|temporar|try again|timed? ?out|internal|credits|quota|capacity",
    re.IGNORECASE,
)
_LAG = re.compile(
    r"header not found|beyond (the )?current head|unknown block|block not found|is behind",
    re.IGNORECASE,
)
_NULL_IF_UNSEEN = ("eth_getBlockByNumber", "eth_getTransactionByHash", "eth_getTransactionReceipt")


class Dialect:
    def cost(self, method: str) -> int:
        """In the provider's credits. A request costs at least one."""
        return 0

    def screen(self, methods: Sequence[str], reply: Reply) -> None:
        """Raises for a refusal that has a meaning of its own."""

    def learn_limits(self, scheduler: Scheduler, method: str, headers: httpx.Headers) -> None:
        """Tell the scheduler of limits that the node announces in headers of its own."""

    def is_lag(self, error: RpcError) -> bool:
        """Whether a backend behind a load balancer has yet to see the block that was named."""
        return bool(_LAG.search(error.said))

    def may_be_lag(self, method: str) -> bool:
        """Whether a lagging backend answers this method with null."""
        return method in _NULL_IF_UNSEEN

    def is_answer(self, error: RpcError) -> bool:
        """Whether it tells of the chain and not of the node, so that every node would say so."""
        return False

    def is_limit(self, error: RpcError) -> bool:
        """Whether this node would say so again, as it would not after an outage."""
        return error.code != _INTERNAL_ERROR and not _PASSING.search(error.said)
