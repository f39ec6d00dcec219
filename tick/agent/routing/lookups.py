"""Takes a tool's arguments from the words of a message, by `prompts/references.toml`."""

import re
from collections.abc import Sequence

from tick.agent.calls import ToolRequest
from tick.agent.routing.intents import Intent
from tick.agent.routing.message import ParsedMessage
from tick.domain.figure import Subject
from tick.pasted.sites import is_for_sharing
from tick.pasted.websites import find_sites, one_site
from tick.prompts import data

NAMED_BY = {"perp_quote": "coin", "stock_quote": "symbol"}
_FORMS = data("references")["arguments"]
_HOURS_IN = {"h": 1, "d": 24, "w": 7 * 24, "mo": 30 * 24}


def lookup_request(tool: str, parsed: ParsedMessage, names: Sequence[str]) -> ToolRequest | None:
    """Return the call of a quote, a ranking or a search, or None if an argument is lacking."""
    words, arguments = parsed.words, dict[str, object]()
    if tool == "swap_quote":
        arguments = _swap(parsed)
    elif tool in NAMED_BY and names:
        arguments = {NAMED_BY[tool]: names[0]}
    elif tool == "perps_markets":
        sort = next(sort for sort, form in _FORMS["sorts"].items() if re.search(form, words))
        arguments = {"sort": sort} | ({"dex": "builders"} if "stock" in words else {})
    elif tool == "token_search" and (query := re.fullmatch(_FORMS["query"], words)):
        arguments = {"query": query[1] if len(names) != 1 else names[0]}
    elif tool == "agent_lookup" and (ids := re.findall(r"\b\d{1,20}\b", words.replace("8004", ""))):
        arguments = {"agent_id": int(ids[0])}
    on_chain = {"chain": parsed.chain} if parsed.chain and "perp" not in tool else {}
    return ToolRequest(tool, arguments | on_chain) if arguments or tool == "stocks_list" else None


def arguments_in_words(
    tool: str, intent: Intent, parsed: ParsedMessage, subject: Subject
) -> dict[str, object]:
    """Return what the words add to a call about a subject."""
    if intent.name == "approve" and tool == "counterparty_risk":
        return {"approving": True}
    if tool == "wallet_events" and (span := re.search(_FORMS["span"], parsed.words)):
        return {"hours": int(span[1] or 1) * _HOURS_IN[span[2]] if span[2] else 2 * _HOURS_IN["d"]}
    sizes = [(n, unit) for n, unit in parsed.numbers.values() if n.unit != "percent"]
    if tool != "token_risk" or intent.name != "sale_size" or not sizes:
        return {}
    number, unit = max(sizes, key=lambda size: size[0].unit == "usd")
    # The tool prices a unit, or refuses it. No amount of another asset is taken for dollars.
    units = {word: name for name, words in _FORMS["units"].items() for word in words.split()}
    units[(subject.name or "token").lower()] = "tokens"
    return {"size_usd": f"{number.value:f} {'' if number.unit else units.get(unit, '')}".strip()}


def linked_site(parsed: ParsedMessage) -> str | None:
    """Return the site that a message links to. A page of a site that people share tokens on is
    about a token, and not about that site."""
    sites = map(one_site, find_sites(parsed.message))
    return next((s.url for s in sites if s.path == "/" or not is_for_sharing(s.host)), None)


def _swap(parsed: ParsedMessage) -> dict[str, object]:
    text = " ".join(parsed.message.lower().split())
    marks = {f"@{at}": given.address for at, given in enumerate(parsed.pasted.addresses[:2])}
    for mark, address in marks.items():
        text = text.replace(address.lower(), mark)
    forms = (re.sub("AMOUNT|ASSET", lambda slot: _FORMS[slot[0]], f) for f in _FORMS["swaps"])
    if not (match := next(filter(None, (re.search(form, text) for form in forms)), None)):
        return {}
    sell, buy = (marks.get(match[side], match[side].lstrip("$")) for side in ("sell", "buy"))
    is_bought = "bought" in match.groupdict() and not match["amount"].startswith("$")
    return {"sell": sell, "buy": buy, "amount": match["amount"] + f" {buy}" * is_bought}
