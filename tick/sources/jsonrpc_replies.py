"""What a JSON-RPC node answers to a call or a batch."""

from typing import Any

from tick.sources.transport import Reply, UpstreamError

NODE = "the RPC node"


class RpcError(UpstreamError):
    """The node's own refusal of one call. `said` and `data` are for matching, never for showing:
    a node may echo its URL, and a contract writes its own revert reason."""

    def __init__(self, code: int, said: str, data: Any = None) -> None:
        super().__init__(f"{NODE} refused the request")
        self.code = code
        self.said = said
        self.data = data


def results_in(reply: Reply, count: int) -> list[Any] | None:
    """Each call's result or RpcError, in the order asked. None where the node refuses batches."""
    # Some gateways send a call's own error under an HTTP error status.
    if reply.status in (401, 402, 429, 502, 503, 504) or b'"jsonrpc"' not in reply.body:
        reply.raise_for_status()
    body = reply.json()
    if isinstance(body, dict):
        result = _result(body)
        return None if count > 1 else [result]
    by_id = {message["id"]: _result(message) for message in body}
    if count > 1 and by_id.keys() != set(range(count)):
        return None
    return [by_id[number] for number in range(count)]


def _result(message: dict[str, Any]) -> Any:
    if "error" not in message or message["error"] is None:
        return message["result"]
    error = message["error"]
    if error["code"] == 429:
        raise UpstreamError(f"{NODE} is limiting requests", retry_in=0)
    if not isinstance(error["code"], int):
        raise TypeError("not a code")
    return RpcError(error["code"], str(error.get("message", "")), error.get("data"))
