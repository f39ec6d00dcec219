"""Chooses the tools for an address, by the words around it."""

import re
from collections.abc import Sequence

from tick.agent import topics
from tick.agent.calls import ToolRequest
from tick.agent.ledger import ToolRun
from tick.config.settings import Settings
from tick.domain.check import Status
from tick.domain.perp import EXCHANGE
from tick.domain.result import ToolResult
from tick.pasted.addresses import PastedAddress

_OWN_TOOL = {"bundle": "bundle_check", "dev": "dev_check", "wash": "wash_check"}
_HOLDER_TOOLS = {"token_holders", "token_report"}
_LONGEST_ADDRESS = 44
_MAPS_HOLDERS = re.compile(r"bubble|who holds|holders|cluster|linked")
_WALLET_TOOLS = {
    "check_seller": r"\bseller\b|x402|merchant",
    "agent_lookup": r"erc-?8004|^(is (an? )?)?agent\b"
    r"|(this|that|the|which|registered|check|up) agent\b",
    "wallet_risk": r"exposed|approv|allowance|revoke|drain|hack|stolen|poison|sanction|delegat"
    r"|compromised|phish|wrong address",
    "wallet_holdings": r"holdings|portfolio|worth|balances?\b|\bp&?n?l\b|my (tokens|coins|bags)"
    r"|what (do|does) (\S+ ){0,3}(hold|own|have)|what('s| is) in\b",
    "wallet_flows": r"\bflows?\b|where (did|does|has)|funded|funder|money (go|went|come)"
    r"|counterpart|who (sent|paid)",
    "wallet_events": r"activity|recent|what happened|transactions|today|yesterday"
    r"|(last|past|this) (\w+ ?)?(h|d|hours?|days?|weeks?|months?)\b",
}
_SAYS_WALLET = re.compile(
    r"\bwallet\b|\bmy (address|account)|exposed|portfolio|holdings|\bseller\b|x402|approvals"
    r"|poisoned|money (go|went|come)"
)
_SPAN = re.compile(r"\b(?:last|past|this) (?:(\d{1,3}) ?)?(h|d|w|mo)(?:ours?|ays?|eeks?|nths?)?\b")
_HOURS_IN = {"h": 1, "d": 24, "w": 7 * 24, "mo": 30 * 24}


def call_on(tool: str, address: str, chain: str | None, **more: object) -> ToolRequest:
    return ToolRequest(tool, {"address": address, **({"chain": chain} if chain else {}), **more})


def first_guess(
    pasted: PastedAddress, words: str, named: str | None, settings: Settings
) -> ToolRequest:
    """Treat the address as a token unless the words say that it is a wallet. The tool refuses the
    wrong kind, and the head start then runs the other."""
    if len(pasted.address) > _LONGEST_ADDRESS:
        # Outside a link, a Uniswap v4 pool id looks like a private key and is withheld.
        return token_call(f"https://dexscreener.com/{pasted.chain}/{pasted.address}", None, words)
    # A link knows its chain better than the words around it, and so does an address's form.
    chain = settings.chains.get(named or "")
    fits = named if chain is None or chain.family == pasted.family else None
    is_a_wallet = _SAYS_WALLET.search(words) or re.search(_WALLET_TOOLS["agent_lookup"], words)
    call = wallet_call if is_a_wallet or topics.says_drained(words) else token_call
    return call(pasted.address, pasted.chain or fits, words)


def token_call(address: str, chain: str | None, words: str) -> ToolRequest:
    is_deep = topics.asks_for_a_report(words) or "wash" in topics.checks_asked(words)
    tool = "token_report" if is_deep or _MAPS_HOLDERS.search(words) else "token_risk"
    return call_on(tool, address, chain)


def wallet_call(address: str, chain: str | None, words: str) -> ToolRequest:
    return next(iter(wallet_calls(address, chain, words)), call_on("wallet_risk", address, chain))


def wallet_calls(
    address: str, chain: str | None, words: str, *, by_risk: bool = True
) -> list[ToolRequest]:
    """Return a call for each thing that the words ask of a wallet, the gravest first. With
    `by_risk`, a bare "is it safe?" asks for wallet_risk."""
    tools = [tool for tool, rule in _WALLET_TOOLS.items() if re.search(rule, words)]
    if tools and tools[0] in ("check_seller", "agent_lookup"):
        tools = tools[:1]
    elif by_risk and topics.asks_of_risk(words) and "wallet_risk" not in tools:
        tools.insert(0, "wallet_risk")
    # Holdings tell the day's change themselves.
    if "wallet_holdings" in tools:
        tools = [tool for tool in tools if tool != "wallet_events"]
    more = {"wallet_events": _window(words)}
    return [call_on(tool, address, chain, **more.get(tool, {})) for tool in tools]


def _window(words: str) -> dict[str, int]:
    if span := _SPAN.search(words):
        return {"hours": int(span[1] or 1) * _HOURS_IN[span[2]]}
    return {"hours": 2 * _HOURS_IN["d"]} if "yesterday" in words else {}


def missing_requests(words: str, about: Sequence[ToolRun]) -> list[ToolRequest]:
    """Return the tool calls for what the question asks and these results lack. There are none
    unless all the results are about one token or wallet."""
    subjects = {tool_run.result.subject.identity for tool_run in about}
    if len(subjects) != 1:
        return []
    subject = about[0].result.subject
    kind, chain, address = subject.kind, subject.chain, subject.address
    if not address or kind == "market" or chain == EXCHANGE:
        return []
    if kind == "token":
        tools = _token_tools(words, [tool_run.result for tool_run in about])
        return [call_on(tool, address, chain) for tool in tools]
    ran = [(tool_run.call.tool, tool_run.call.arguments.get("hours")) for tool_run in about]
    # "Is it legit?" after a seller's check is about its sales, and not about its approvals.
    asked = wallet_calls(address, chain, words, by_risk=kind == "wallet")
    return [one for one in asked if (one.tool, one.arguments.get("hours")) not in ran]


def _token_tools(words: str, results: Sequence[ToolResult]) -> list[str]:
    ran = {result.tool for result in results}
    if "token_report" in ran:
        return []
    if topics.asks_for_a_report(words):
        return ["token_report"]
    read = {c.id for r in results for c in r.checks if c.status is not Status.NOT_APPLICABLE}
    asked = topics.checks_asked(words)
    tools = [_OWN_TOOL[topic] for topic in asked if topic in _OWN_TOOL and topic not in read]
    if "concentration" in asked and not ran & _HOLDER_TOOLS:
        tools.append("token_holders")
    elif not any(result.unknown_core or "sell" in read for result in results) and not tools:
        tools = ["token_risk"] if topics.asks_of_risk(words) or set(asked) - read else []
    return [tool for tool in tools if tool not in ran]
