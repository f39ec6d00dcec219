"""What a run of ASCII letters and digits encodes, if anything."""

import re

import base58

OUTSIDE_BASE58 = re.compile(r"[^1-9A-HJ-NP-Za-km-z]")
_LONGEST_DECODED = 120
_WORD_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")


def base58_bytes(word: str) -> bytes:
    """Empty for other text, and for a word longer than any key: decoding is quadratic."""
    if len(word) > _LONGEST_DECODED or OUTSIDE_BASE58.search(word):
        return b""
    return base58.b58decode(word)


def base58check_bytes(word: str) -> bytes:
    """The payload, or nothing where the checksum fails."""
    try:
        return base58.b58decode_check(word) if base58_bytes(word) else b""
    except ValueError:
        return b""


def looks_random(word: str) -> bool:
    """Base58 changes between capitals, small letters and digits far more often than names do."""
    mixed_case = not (word.islower() or word.isupper())
    return mixed_case and len(word) < 3 * len(_WORD_PART.findall(word))
