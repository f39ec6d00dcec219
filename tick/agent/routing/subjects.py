"""Tells which subjects a message is about. Where that is in doubt, it selects none."""

import re
from collections.abc import Sequence

from tick.agent import candidates
from tick.agent.routing.conversation import Conversation
from tick.agent.routing.intents import Asked, intent_named
from tick.agent.routing.message import ParsedMessage
from tick.agent.routing.words import Words
from tick.config.settings import Settings
from tick.domain.answer import Mention
from tick.domain.figure import Subject
from tick.pasted.addresses import find_addresses

_LONGEST_ADDRESS = 44
_OWN = re.compile(r"(\b(my|mine|from|mi|minha|desde)\b|我的)[^,.?]{0,16}$")


def new_mention(address: str, chain: str | None, kind: str = "token") -> Mention:
    subject = Subject.model_validate({"kind": kind, "address": address, "chain": chain})
    arguments = {"address": address} | ({"chain": chain} if chain else {})
    return Mention(subject=subject, tool=intent_named("safe").tools[kind], arguments=arguments)


def moved(mention: Mention, chain: str) -> Mention:
    """Return the same address on another chain."""
    if mention.subject.kind in ("token", "wallet"):
        return new_mention(str(mention.subject.address), chain, mention.subject.kind)
    subject, arguments = mention.subject.model_copy(update={"chain": chain}), mention.arguments
    return Mention(subject=subject, tool=mention.tool, arguments=arguments | {"chain": chain})


def traded(about: Sequence[Mention]) -> list[Mention]:
    swaps = [mention for mention in about if mention.tool == "swap_quote"]
    sides = " ".join("{buy} {sell}".format(**swap.arguments) for swap in swaps)
    return [new_mention(a.address, swaps[0].subject.chain) for a in find_addresses(sides).addresses]


def pasted_subjects(parsed: ParsedMessage, asked: Asked, settings: Settings) -> list[Mention]:
    """Guess each address's kind from the question. A tool refuses the wrong kind, and the head
    start then runs the other."""
    intent, named = asked.intent("wallet"), settings.chains.get(parsed.chain or "")
    is_payment = intent.name in ("send", "approve")
    only_fits = intent.fits("wallet") and not asked.intent(None).fits("token")
    is_wallet = is_payment or ("wallet" in parsed.words if intent.general else only_fits)
    found = []
    for given in parsed.pasted.addresses:
        # A link knows its chain better than the words around it, and so does an address's form.
        chain = given.chain or (parsed.chain if not named or named.family == given.family else None)
        if len(given.address) <= _LONGEST_ADDRESS:
            found.append(new_mention(given.address, chain, "wallet" if is_wallet else "token"))
        else:
            # Outside a link, a Uniswap v4 pool id looks like a private key and is withheld.
            found.append(new_mention(f"https://dexscreener.com/{chain}/{given.address}", None))
    found += (new_mention(name, parsed.chain, "wallet") for name in parsed.ens_names)
    return _payees(found, parsed.message.lower()) if is_payment and found[1:] else found


def _payees(mentions: list[Mention], text: str) -> list[Mention]:
    """Take the asker's own wallet out of the subjects, and compare the others with its payees."""
    own = [m for m in mentions if _OWN.search(text.partition(str(m.subject.address).lower())[0])]
    if len(own) != 1:
        return mentions
    tool, wallet = "counterparty_risk", {"wallet": own[0].subject.address}
    others = (m for m in mentions if m not in own)
    return [Mention(subject=m.subject, tool=tool, arguments=m.arguments | wallet) for m in others]


def pinned_subjects(ticker: str, chain: str | None, settings: Settings) -> list[Mention]:
    """Only an issuer's pinned asset may be looked up by name."""
    chains = (c for c in settings.chains.values() if c.rpc_url and chain in (None, c.name))
    return [
        new_mention(a.address, c.name)
        for c in chains
        for a in c.pinned
        if a.symbol.lower() == ticker
    ]


def referred_to(
    words: Words, conversation: Conversation, chain: str | None
) -> list[Mention] | None:
    """Return the subjects that the words point at, or None if they could mean more than one."""
    listed, focus = conversation.subjects, conversation.focus
    if is_search := bool(focus) and focus[0].tool == candidates.SEARCH:
        found = (c for run in conversation.runs_on(focus[0]) for c in candidates.listed(run))
        listed = [new_mention(each.address or "", each.chain) for each in found]
    others = [mention for mention in listed if not any(map(mention.is_same, focus))]
    choices = [[m for m in listed if symbol_of(m) == symbol] for symbol in words.symbols]
    for key in words.references:
        if key.isdigit():
            choices.append(listed[int(key) :][:1] if conversation.is_whole or is_search else [])
        elif key == "all":
            choices += [[] if is_search else [each] for each in pair(conversation)]
        else:
            choices.append(others if key == "other" else listed)
    if is_search and not choices and len(only := on_chain(listed, chain)) == 1:
        return only
    choices = [on_chain(each, chain) or each for each in choices]
    return None if any(len(each) != 1 for each in choices) else [each[0] for each in choices]


def pair(conversation: Conversation) -> list[Mention]:
    """Return what "both" means: the subjects in focus, or the one in focus and the latest other."""
    focus = list(conversation.focus)
    others = [m for m in conversation.subjects if not any(map(m.is_same, focus))]
    alike = [m for m in others if all(m.subject.kind == own.subject.kind for own in focus)]
    return focus if focus[1:] else [*alike[len(focus) - 2 :], *focus]


def on_chain(mentions: Sequence[Mention], chain: str | None) -> list[Mention]:
    return [mention for mention in mentions if chain in (None, mention.subject.chain)]


def symbol_of(mention: Mention) -> str:
    return (mention.subject.name or "").lower().lstrip("$")
