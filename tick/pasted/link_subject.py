"""Picks, among the addresses in a link, the one that its page is about."""

import re
from typing import NamedTuple

from tick.domain.errors import InputError
from tick.pasted import problems
from tick.pasted.links import LINK, Link, parse_link
from tick.pasted.sites import quote_assets
from tick.pasted.words import WORD, read_word

_TRANSACTION = re.compile(r"/(?:txs?|transactions?|signature)/[0-9A-Za-z]{20}", re.IGNORECASE)
_POOL_ID = re.compile(r"0x[0-9a-f]{64}", re.IGNORECASE)
_REFERRER_IN_PATH = re.compile(r"/(?:r|ref|referr?al|referrer|invite)/[^/]+|/@[^/]+")
_SWAP_PATH = re.compile(r"/(?:swap|limit|dca|recurring|trigger)/")
_ADDRESS_PAGE = re.compile(r"/(?:tokens?|address|account|coin)/(0x[0-9a-fA-F]+|\w{8,})/?$")
_BYSTANDER = re.compile(
    r"^r$|ref|maker|holder|owner|wallet|user|account|recipient|affiliate|invite|fee|utm_|trader"
)
_INPUT = re.compile(r"input|sell|from|tokenin|token0")
_OUTPUT = re.compile(r"output|buy|^to$|totoken|tokenout|token1")
_SUBJECT = re.compile(r"address|token|mint|contract|pair|pool|^ca$")


class Named(NamedTuple):
    address: str
    chain: str | None


def link_subjects(link: Link) -> list[Named | InputError]:
    """More than one only for a swap with no native coin or stablecoin on either side."""
    link = _behind_redirect(link)
    if _TRANSACTION.search(link.path):
        return [problems.transaction()]
    path = _REFERRER_IN_PATH.sub("", link.path)
    parameters = [(name, value) for name, value in link.parameters if not _BYSTANDER.search(name)]
    chain = link.chain()

    def values(names: re.Pattern[str]) -> str:
        return " ".join(value for name, value in parameters if names.search(name))

    in_path = _read(link, path, chain)
    if in_path and not _SWAP_PATH.search(path):
        return in_path[:1]
    sides = in_path or [
        *_read(link, values(_INPUT), chain),
        *_read(link, values(_OUTPUT), link.chain(output=True)),
    ]
    if sides:
        return [side for side in sides if not _is_quote_asset(side)] or sides[-1:]
    elsewhere = _read(link, values(_SUBJECT), chain) or _read(
        link, " ".join(value for _, value in parameters), chain
    )
    return elsewhere[:1] or _cut_off(link)


def _behind_redirect(link: Link) -> Link:
    """Search engines and chat apps wrap the real link in one of their own."""
    inner = (LINK.match(value) for _, value in link.parameters if link.site is None)
    known = (wrapped for wrapped in map(parse_link, filter(None, inner)) if wrapped.site)
    return next(known, link)


def _read(link: Link, text: str, chain: str | None) -> list[Named | InputError]:
    found: list[Named | InputError] = []
    for word in WORD.findall(text):
        pool_id = link.site and link.site.pool_ids and _POOL_ID.fullmatch(word)
        reading = word.lower() if pool_id else read_word(word) or _lower_cased(chain, word)
        if isinstance(reading, str):
            on_solana = link.site and not reading.startswith("0x")
            found.append(Named(reading, chain or ("solana" if on_solana else None)))
        # Other sites' links are full of identifiers that resemble a broken Solana address.
        elif reading and (link.site or word.startswith("0x")):
            found.append(reading)
    return found


def _lower_cased(chain: str | None, word: str) -> InputError | None:
    """In a sentence this would be a long word. In a Solana link it is an address."""
    lost = chain == "solana" and word.islower() and 32 <= len(word) <= 44
    return problems.case_lost(word) if lost else None


def _is_quote_asset(side: Named | InputError) -> bool:
    return isinstance(side, Named) and side.address.lower() in quote_assets()


def _cut_off(link: Link) -> list[Named | InputError]:
    last = link.path.rpartition("/")[2]
    expected = link.site and last and (link.ends_in_ellipsis or _ADDRESS_PAGE.search(link.path))
    return [problems.shortened(last)] if expected else []
