"""Normalises a model's text. The guard reads, and the user sees, the same normalised form."""

import unicodedata

import regex

FIGURE = "\ue000"
"""Stands where the model cited a figure."""
CHECK = "\ue001"
"""Stands where the model cited a check's whole sentence."""

_FOLDABLE = regex.compile(r"\P{ASCII}")
_SPACES = regex.compile(r"\s+")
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
    """Remove the characters that could hide a word from the guard. Curly quotes become straight,
    since they are kept for names from chains."""
    spaced = _SPACES.sub(" ", _FOLDABLE.sub(lambda found: _folded(found[0]), text))
    return _INVISIBLE.sub("", spaced).translate(_PUNCTUATION)


def _folded(character: str) -> str:
    """Apply NFKC, except to numerals: it would turn a Roman numeral character into letters."""
    return character if character.isnumeric() else unicodedata.normalize("NFKC", character)


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text.strip()) if sentence]


def whole_words(text: str) -> "regex.Pattern[str]":
    """Compile a pattern that matches whole words in any case. ASCII matching is twice as fast, and
    other letters are refused anyway."""
    return regex.compile(rf"(?<!\w)(?:{text})(?!\w)", regex.IGNORECASE | regex.ASCII)


def is_open_question(text: str) -> bool:
    """Return whether the text is a question that presumes no answer, unlike "Why is it so
    safe?"."""
    return bool(_OPEN_QUESTION.fullmatch(text))
