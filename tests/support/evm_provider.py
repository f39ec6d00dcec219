"""The sandbox behind a provider's limits, refused in that provider's own words."""

from tests.support.evm import Meddler, node_rpc

# The most blocks, the most logs, and the refusal. Limits are scaled down to anvil's own blocks,
# so a test that reads more than a few seconds of chain under one is marked `unlimited_node`.
PROVIDERS = {
    "robinhood logs": (None, 12, "logs matched by query exceeds limit of 10000"),
    "robinhood span": (
        9,
        None,
        "query spans {count} blocks ({first} to {last}), but only 9 are allowed for this "
        "request; narrow the block range",
    ),
    "publicnode": (9, None, "exceed maximum block range: 9"),
    "base": (9, None, "block range too large"),
    "alchemy free": (
        10,
        None,
        "Under the Free tier plan, you can make eth_getLogs requests with up to a 10 block range.",
    ),
    "alchemy": (
        None,
        12,
        "Log response size exceeded. You can make eth_getLogs requests with up to a 2K block "
        "range. This block range should work: [{first:#x}, {first:#x}]",
    ),
    "infura": (None, 12, "query returned more than 10000 results"),
    "quicknode": (5, None, "eth_getLogs is limited to a 5 range, upgrade your plan"),
    "drpc": (9, None, "ranges over 10000 blocks are not supported on free plan"),
}
STATE_READS = {"eth_getBalance", "eth_getTransactionCount", "eth_getCode"}


def refusal(message, code=-32000):
    return {"error": {"code": code, "message": message}}


def blocks_of(call):
    query = call["params"][0]
    return range(int(query["fromBlock"], 16), int(query["toBlock"], 16) + 1)


def head():
    return int(node_rpc("eth_blockNumber"), 16)


def logs_for(call):
    return node_rpc("eth_getLogs", *call["params"])


def node(*rules):
    """A transport on which the first rule that has an answer for a call gives it."""
    return Meddler(lambda call: next(filter(None, (rule(call) for rule in rules)), None))


def without(method):
    """A node that does not have this method."""
    return node(lambda call: call["method"] == method and refusal("method not found", -32601))


def limits(provider):
    most_blocks, most_logs, words = PROVIDERS[provider]

    def rule(call):
        if call["method"] != "eth_getLogs":
            return None
        blocks = blocks_of(call)
        if len(blocks) > most_blocks if most_blocks else len(logs_for(call)) > most_logs:
            return refusal(words.format(count=len(blocks), first=blocks[0], last=blocks[-1]))
        return None

    return rule


def logs_from(first, *, silently=False):
    """A node that has dropped the logs before a block."""

    def rule(call):
        if call["method"] != "eth_getLogs" or blocks_of(call).start >= first:
            return None
        if not silently:
            return refusal("pruned history unavailable", 4444)
        return {"result": [log for log in logs_for(call) if int(log["blockNumber"], 16) >= first]}

    return rule


def no_logs(call):
    return refusal("limit exceeded", -32005) if call["method"] == "eth_getLogs" else None


def no_log_times(call):
    if call["method"] != "eth_getLogs":
        return None
    return {"result": [log | {"blockTimestamp": "0x0"} for log in logs_for(call)]}


def no_old_state(call):
    if call["method"] in STATE_READS and call["params"][-1] not in ("latest", hex(head())):
        return refusal("historical state 0x00 is not available")
    return None
