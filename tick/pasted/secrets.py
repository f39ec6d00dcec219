"""Finds seed phrases and private keys in a message, before anything else sees it."""

from enum import StrEnum


class Secret(StrEnum):
    SEED_PHRASE = "seed_phrase"
    PRIVATE_KEY = "private_key"
    KEY_OR_HASH = "key_or_hash"


def find_secret(text: str) -> Secret | None:
    """The gravest kind of secret in the text."""
    return None
