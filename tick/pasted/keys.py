"""Recognises private keys, and hex that may be one."""

import re
from collections.abc import Collection, Iterator

from tick.pasted.characters import (
    LINE_BREAK,
    MOST_LINES,
    OUTSIDE_BASE58,
    WRAPPED,
    base58_bytes,
    base58check_bytes,
    looks_random,
)

SHORTEST_KEY = 51
_ED25519_ORDER = 2**252 + 27742317777372353535851937790883648493

_LONG_WORD = re.compile(rf"[0-9A-Za-z]{{{SHORTEST_KEY},}}")
_HEX_32_BYTES = re.compile(r"(?<![0-9a-fA-F])[0-9a-fA-F]{64}(?![0-9a-fA-F])")
_HEX_64_BYTES = re.compile(r"(?<![0-9a-fA-F])[0-9a-fA-F]{128}(?![0-9a-fA-F])")
_EXTENDED_KEY = re.compile(r"[xyztuvYZUV]prv[0-9A-Za-z]{100}")
_WIF = re.compile(r"5[HJK][0-9A-Za-z]{49}|9[1-3][0-9A-Za-z]{49}|[KLc][0-9A-Za-z]{51}")
_NUMBERS = re.compile(r"(\[\s*+)?(?<!\d)(\d{1,3}+(?:\s*+,\s*+\d{1,3}+){63,}+)")


def long_words(text: str) -> list[str]:
    return _LONG_WORD.findall(text)


def unwrapped_words(text: str) -> Iterator[str]:
    """Yield the long words that line breaks may have split."""
    for wrapped in WRAPPED.finditer(text):
        pieces = re.split(LINE_BREAK, wrapped[0])
        for start in range(len(pieces)):
            for end in range(start + 2, min(start + MOST_LINES, len(pieces)) + 1):
                if len(word := "".join(pieces[start:end])) >= SHORTEST_KEY:
                    yield word


def has_private_key(words: Collection[str]) -> bool:
    text = " ".join(words)
    return (
        _EXTENDED_KEY.search(text) is not None
        or any(_is_keypair(bytes.fromhex(digits)) for digits in _HEX_64_BYTES.findall(text))
        or any(_WIF.fullmatch(end) and base58check_bytes(end) for end in _ends(words, (51, 52)))
        or any(_is_keypair(_64_bytes(end)) for end in _ends(words, (86, 87, 88)))
    )


def has_key_array(text: str) -> bool:
    """Return whether the text holds the 64 numbers of a Solana keypair file."""
    for bracket, listed in _NUMBERS.findall(text) if text.count(",") >= 63 else ():
        numbers = [int(number) for number in listed.split(",")]
        if len(numbers) == 64 and max(numbers) < 256 and (bracket or _is_keypair(bytes(numbers))):
            return True
    return False


def hex_secrets(word: str) -> list[str]:
    """Return each 32-byte run of hex, since an EVM private key and a hash look the same."""
    return [digits.lower() for digits in _HEX_32_BYTES.findall(word)]


def may_be_mistyped_key(word: str) -> bool:
    """Return whether the word may be a key with a wrong character. That fails its own check, but is
    as good as the key to a thief."""
    if _WIF.fullmatch(word):
        return looks_random(word) and bool(base58_bytes(word))
    raw = _64_bytes(word)
    return bool(raw) and looks_random(word) and not _may_be_signature(raw)


def _ends(words: Collection[str], lengths: tuple[int, ...]) -> set[str]:
    """Return each word's start and end at these lengths, since a label may be typed against a
    key."""
    return {end for word in words for size in lengths for end in (word[:size], word[-size:])}


def _64_bytes(word: str) -> bytes:
    """Decode a 64-byte base58 word, or return nothing. A list of addresses gives a thousand words
    to try, and solders decodes far faster than base58 does."""
    if len(word) < 64 or OUTSIDE_BASE58.search(word):
        return b""
    from solders.signature import Signature

    try:
        return bytes(Signature.from_string(word))
    except ValueError:
        return b""


def _is_keypair(raw: bytes) -> bool:
    if len(raw) != 64:
        return False
    from solders.keypair import Keypair

    return bytes(Keypair.from_seed(raw[:32]).pubkey()) == raw[32:]


def _may_be_signature(raw: bytes) -> bool:
    """Return whether the bytes could be an Ed25519 signature: a point on the curve, and a number
    below the group's order."""
    from solders.pubkey import Pubkey

    return int.from_bytes(raw[32:], "little") < _ED25519_ORDER and Pubkey(raw[:32]).is_on_curve()
