"""Normalises a model's text. The guard reads, and the user sees, the same normalised form."""

import unicodedata

import regex

FIGURE, CHECK = "\ue000", "\ue001"
"""What stands where the model cited a figure, and a check's whole sentence."""

# NFKC would turn a Roman numeral character into letters.
_FOLDABLE = regex.compile(r"[^\p{ASCII}\p{N}]")
_INVISIBLE = regex.compile(r"[\p{C}\p{Default_Ignorable_Code_Point}*`]")
_SENTENCE_END = regex.compile(rf"(?<=[.!?]['\")]?) +(?=[^a-z])|(?<={CHECK}\.?) +")
_PUNCTUATION = str.maketrans("\u2018\u2019\u02bc\u201c\u201d\u2010\u2011\u2212", "'''\"\"---")


def cleaned(text: str) -> str:
    """Remove the characters that could hide a word from the guard. Curly quotes become straight,
    since they are kept for names from chains."""
    folded = _FOLDABLE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return _INVISIBLE.sub("", regex.sub(r"\s+", " ", folded)).translate(_PUNCTUATION)


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text.strip()) if sentence]
