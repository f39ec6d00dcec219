"""What code says when there is no result to tell of."""

import re

from tick.agent import knowledge, topics
from tick.agent.ledger import Piece
from tick.agent.phrasing import Phrasing
from tick.agent.routing.route import Kind, Route
from tick.domain.figure import Figure
from tick.pasted.secrets import Secret

_EXPOSED = (
    "Tick did not keep it or pass it on, but treat it as exposed: move your funds to a new wallet "
    "with a new seed phrase. To check something, paste only a public address."
)
SECRET_REPLIES = {
    Secret.SEED_PHRASE: f"That message holds what looks like a seed phrase. {_EXPOSED}",
    Secret.PRIVATE_KEY: f"That message holds what looks like a private key. {_EXPOSED}",
    Secret.KEY_OR_HASH: (
        "That long string could be a private key or a transaction's hash, so Tick withheld it: "
        "it was not kept or passed on. If it is a key, treat it as exposed and move your funds "
        "to a new wallet. To check a token, paste its address or a link to it."
    ),
}
_NEEDS_AN_ADDRESS = (
    "Anyone can copy a token's name or ticker, so Tick needs the address. Paste it, or a link "
    "from an explorer, DexScreener or pump.fun."
)
_NEEDS_A_SUBJECT = (
    "Paste the address of the token or wallet, or a link from an explorer, DexScreener or pump.fun."
)
_NEEDS_A_WALLET = (
    "Paste the wallet's public address or ENS name, and I'll check it. Never share its seed phrase."
)
_NEEDS_A_SWAP = "For a swap's price, write the amount and both sides: swap AMOUNT SOL for USDC."
_NEEDS_A_MODEL = "I can't do sums in this chat: that takes a model, and none is answering."
_CANNOT_ANSWER = (
    "I can't answer that here. Paste a token's or wallet's address, or ask what I can do."
)
_CANNOT_FOLLOW = (
    "I can't answer that here. Ask in English about the last result, or paste the address of "
    "another token or wallet."
)
_SWAP = re.compile(r"\b(swap|quote|convert)\b|how (much|many) .*\bget\b")


def reply_to(route: Route, phrasing: Phrasing) -> list[Piece]:
    words = route.words
    if route.kind is Kind.UNCLEAR and topics.asks_of_own_wallet(words):
        return [_NEEDS_A_WALLET]
    if route.unread:
        return [_NEEDS_A_MODEL if topics.asks_for_a_sum(words) else _CANNOT_FOLLOW]
    if route.remarks or route.wanted or route.kind is Kind.CHECK:
        return []
    if route.kind is Kind.UNCLEAR or route.name:
        return [_NEEDS_AN_ADDRESS if route.name else _NEEDS_A_SUBJECT]
    if known := knowledge.look_up(words):
        titles = ", ".join(chain.title for chain in phrasing.chains.values() if chain.rpc_url)
        return phrasing.remark(known.say, chains=Figure.words("Chains read", titles or "no chain"))
    if _SWAP.search(words):
        return [_NEEDS_A_SWAP]
    return [_NEEDS_A_MODEL if topics.asks_for_a_sum(words) else _CANNOT_ANSWER]
