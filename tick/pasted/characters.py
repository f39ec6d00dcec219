"""Undoes what keyboards, chat apps and web pages do to pasted characters."""

import re
import unicodedata

import regex

INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\x00-\x08\x0e-\x1f\x7f]+")

LOOK_ALIKE = (
    r"\p{Latin}\p{Cyrillic}\p{Greek}\p{Armenian}\p{Cherokee}\p{Lisu}\p{Nd}\u0300-\u036f\xd7"
)
"""For a character class: ASCII letters and digits, and whatever can pass for one."""

LINE_BREAK = r"[ \t]{0,8}(?:\r\n|[\r\n\u2028\x85])[ \t>]{0,16}"
"""With the indentation or the quoting mark that a mail client adds."""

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
