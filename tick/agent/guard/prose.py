"""The model's words in the form that the rules read, which is also the form that is shown."""

import unicodedata

import regex

FIGURE = "\ue000"
"""Stands where the model cited a figure."""
CHECK = "\ue001"
"""Stands where the model cited a check's whole sentence."""

_INVISIBLE = regex.compile(r"[\p{C}\p{Default_Ignorable_Code_Point}*`]")
_SENTENCE_END = regex.compile(rf"(?<=[.!?]['\")]?) +(?=[^a-z])|(?<={CHECK}\.?) +")
_OPEN_QUESTION = regex.compile(
    r"(?:is|are|can|could|should|does|do|did|has|who|which|how|what(?! makes))\b"
    r"(?:(?! - )[^,;.!?\u2014])*\?",
    regex.IGNORECASE,
)
_PUNCTUATION = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc", "'")
    | dict.fromkeys("\u201c\u201d", '"')
    | dict.fromkeys("\u2010\u2011\u2212", "-")
)


def cleaned(text: str) -> str:
    """Drops what could hide a word from the rules. Curly quotes are left to names from chains."""
    # Folding would turn a Roman numeral character into plain letters.
    kept = (c if c.isnumeric() else unicodedata.normalize("NFKC", c) for c in text)
    spaced = regex.sub(r"\s+", " ", "".join(kept))
    return _INVISIBLE.sub("", spaced).translate(_PUNCTUATION)


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text.strip()) if sentence]


def pattern(text: str) -> "regex.Pattern[str]":
    """Whole words, in any case."""
    return regex.compile(rf"(?<!\w)(?:{text})(?!\w)", regex.IGNORECASE)


def is_open_question(text: str) -> bool:
    """One that takes no answer for granted, unlike "Why is it so safe?"."""
    return bool(_OPEN_QUESTION.fullmatch(text))
