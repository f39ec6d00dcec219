"""Names as the eye reads them."""

from functools import lru_cache

_LONGEST = 200


@lru_cache(maxsize=2**15)
def plain(text: str) -> str:
    """Look-alike letters become the Latin ones; accents, punctuation and spaces are dropped."""
    return _letters(_latin(text))


def searchable(text: str) -> str:
    return _latin(text).strip(" $")


@lru_cache(maxsize=2**15)
def folded(text: str) -> str:
    """Also merges letter case, and I with l and 1, and O with 0."""
    from disarm import skeleton_key

    return skeleton_key(plain(text).upper(), digit_policy="tr39")


def _latin(text: str) -> str:
    from disarm import canonicalize, strip_accents

    return strip_accents(canonicalize(text))[:_LONGEST]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
