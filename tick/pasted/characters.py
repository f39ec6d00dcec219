"""Character-level helpers: undoes the styling of pasted text, and decodes base58."""

import re
import unicodedata

import base58
import regex

OUTSIDE_BASE58 = re.compile(r"[^1-9A-HJ-NP-Za-km-z]")
_LONGEST_DECODED = 120
_WORD_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\x00-\x08\x0e-\x1f\x7f]+")
LOOK_ALIKE = (
    r"\p{Latin}\p{Cyrillic}\p{Greek}\p{Armenian}\p{Cherokee}\p{Lisu}\p{Nd}\u0300-\u036f\xd7"
)
"""For a character class: ASCII letters and digits, and whatever can pass for one."""
LINE_BREAK = r"[ \t]{0,8}(?:\r\n|[\r\n\u2028\x85])[ \t>]{0,16}"
"""A line break, with the indentation or the quoting mark that a mail client adds."""
WRAPPED = re.compile(rf"(?<![0-9A-Za-z])[0-9A-Za-z]++(?:{LINE_BREAK}[0-9A-Za-z]++)++")
"""Letters and digits that go on over line breaks."""
MOST_LINES = 4
"""How many lines an address or a key is followed over."""
_STYLED = regex.compile(r"[\p{Decomposition_Type=Wide}\p{Decomposition_Type=Font}]")


def unstyled(text: str) -> str:
    """Full-width and "fancy font" characters as plain ones.

    NFKC of the whole text would also turn a footnote mark or a circled list number beside an
    address into one more digit of it.
    """
    if text.isascii():
        return text
    return _STYLED.sub(lambda styled: unicodedata.normalize("NFKC", styled[0]), text)


def base58_bytes(word: str) -> bytes:
    """Decode base58. Return nothing for other text, or for a word longer than any key, since
    decoding takes quadratic time."""
    if len(word) > _LONGEST_DECODED or OUTSIDE_BASE58.search(word):
        return b""
    return base58.b58decode(word)


def base58check_bytes(word: str) -> bytes:
    """Return the payload of a Base58Check word, or nothing if its checksum fails."""
    try:
        return base58.b58decode_check(word) if base58_bytes(word) else b""
    except ValueError:
        return b""


def looks_random(word: str) -> bool:
    """Return whether a word changes between capitals, small letters and digits as often as base58
    does, which names do not."""
    mixed_case = not (word.islower() or word.isupper())
    return mixed_case and len(word) < 3 * len(_WORD_PART.findall(word))
