"""The obvious tool for an address, by the words around it."""

import re

from tick.agent import topics
from tick.agent.calls import Wanted
from tick.config.settings import Settings
from tick.pasted.addresses import PastedAddress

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


def call_on(tool: str, address: str, chain: str | None, **more: object) -> Wanted:
    return Wanted(tool, {"address": address, **({"chain": chain} if chain else {}), **more})


def first_guess(pasted: PastedAddress, words: str, named: str | None, settings: Settings) -> Wanted:
    """A token, unless the words say otherwise. The tool says so if it is the other kind."""
    if len(pasted.address) > _LONGEST_ADDRESS:
        # Outside a link, a Uniswap v4 pool id looks like a private key and is withheld.
        return token_call(f"https://dexscreener.com/{pasted.chain}/{pasted.address}", None, words)
    # A link knows its chain better than the words around it, and so does an address's form.
    chain = settings.chains.get(named or "")
    fits = named if chain is None or chain.family == pasted.family else None
    is_a_wallet = _SAYS_WALLET.search(words) or re.search(_WALLET_TOOLS["agent_lookup"], words)
    call = wallet_call if is_a_wallet or topics.says_drained(words) else token_call
    return call(pasted.address, pasted.chain or fits, words)


def token_call(address: str, chain: str | None, words: str) -> Wanted:
    is_deep = topics.asks_for_a_report(words) or "wash" in topics.checks_asked(words)
    tool = "token_report" if is_deep or _MAPS_HOLDERS.search(words) else "token_risk"
    return call_on(tool, address, chain)


def wallet_call(address: str, chain: str | None, words: str) -> Wanted:
    return next(iter(wallet_calls(address, chain, words)), call_on("wallet_risk", address, chain))


def wallet_calls(
    address: str, chain: str | None, words: str, *, by_risk: bool = True
) -> list[Wanted]:
    """One for each thing that the words ask, the gravest first. With `by_risk`, a bare "is it
    safe?" asks for wallet_risk."""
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
