"""The obvious tool for an address, by the words around it."""

import re

from tick.agent.calls import Wanted
from tick.config.settings import Settings
from tick.pasted.addresses import PastedAddress

_LONGEST_ADDRESS = 44
_NEEDS_THE_REPORT = re.compile(
    r"report|everything|in depth|deep dive|bubble|who holds|holders|cluster|linked|\bwash"
)
_WALLET_TOOLS = {
    "check_seller": r"\bseller\b|x402|merchant",
    "agent_lookup": r"\bagent\b|erc-?8004",
    "wallet_risk": r"exposed|approv|allowance|revoke|drain|hack|stolen|poison|sanction|delegat",
    "wallet_holdings": r"holdings|portfolio|net worth|balances?\b|\bp&?n?l\b|my (tokens|coins|bags)"
    r"|what (do|does) \w+ (\w+ )?(hold|own)",
    "wallet_flows": r"\bflows?\b|where (did|does|has)|funded|funder|money (go|went|come)",
    "wallet_events": r"activity|recent|what happened|last (\w+ )?(hours?|days?)|transactions|today",
}
_SAYS_WALLET = re.compile(
    r"\bwallet\b|\bmy (address|account)|exposed|portfolio|holdings|\bseller\b|x402|\bagent\b"
)
_HOURS = re.compile(r"\b(?:last|past) (\d{1,3}) ?(h|d)")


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
    call = wallet_call if _SAYS_WALLET.search(words) else token_call
    return call(pasted.address, pasted.chain or fits, words)


def token_call(address: str, chain: str | None, words: str) -> Wanted:
    tool = "token_report" if _NEEDS_THE_REPORT.search(words) else "token_risk"
    return call_on(tool, address, chain)


def wallet_call(address: str, chain: str | None, words: str) -> Wanted:
    tool = wallet_tool_asked(words) or "wallet_risk"
    if tool == "wallet_events" and (span := _HOURS.search(words)):
        return call_on(tool, address, chain, hours=int(span[1]) * (24 if span[2] == "d" else 1))
    return call_on(tool, address, chain)


def wallet_tool_asked(words: str) -> str | None:
    return next((tool for tool, rule in _WALLET_TOOLS.items() if re.search(rule, words)), None)
