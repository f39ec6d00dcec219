"""Finds seed phrases and private keys in a message, before anything else sees it."""

from enum import StrEnum

from tick.pasted import keys
from tick.pasted.characters import INVISIBLE, unstyled
from tick.pasted.links import LINK, parse_link
from tick.pasted.seed_phrases import has_seed_phrase


class Secret(StrEnum):
    SEED_PHRASE = "seed_phrase"
    PRIVATE_KEY = "private_key"
    KEY_OR_HASH = "key_or_hash"


def find_secret(text: str) -> Secret | None:
    """Return the gravest kind of secret in the text."""
    text = unstyled(text)
    # An invisible character may sit inside a word or stand between two.
    readings = list(dict.fromkeys(INVISIBLE.sub(gap, text) for gap in ("", " ")))
    if any(map(has_seed_phrase, readings)):
        return Secret.SEED_PHRASE
    if len(text) < keys.SHORTEST_KEY:
        return None
    visible = readings[0]
    whole = {word for reading in readings for word in keys.long_words(reading)}
    words = whole.union(keys.unwrapped_words(visible))
    if keys.has_private_key(words) or keys.has_key_array(visible):
        return Secret.PRIVATE_KEY
    doubtful = {digits for word in words for digits in keys.hex_secrets(word)}
    doubtful.update(filter(keys.may_be_mistyped_key, keys.long_words(visible)))
    return Secret.KEY_OR_HASH if doubtful and doubtful - _published(visible) else None


def _published(text: str) -> set[str]:
    """Return the hashes and signatures in links to known sites, which are no secrets."""
    links = (link[0] for link in LINK.finditer(text) if parse_link(link).site)
    words = [word for link in links for word in keys.long_words(link)]
    return {*words, *(digits for word in words for digits in keys.hex_secrets(word))}
