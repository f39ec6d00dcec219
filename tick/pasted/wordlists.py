"""The BIP-39 wordlists, loaded one script at a time and compared without case or accents."""

import unicodedata
from functools import cache, cached_property

import regex

_MARKS = regex.compile(r"\p{M}+")
_LANGUAGES = {
    "LATIN": ("english", "spanish", "french", "italian", "portuguese", "czech", "turkish"),
    "CYRILLIC": ("russian",),
    "HIRAGANA": ("japanese",),
    "HANGUL": ("korean",),
    "CJK": ("chinese_simplified", "chinese_traditional"),
}


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    # Marks go first as well, because normalising a long run of them is quadratic.
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", _MARKS.sub("", text)))
    return unicodedata.normalize("NFC", bare).casefold().replace("\u0131", "i")


class Wordlist:
    def __init__(self, language: str) -> None:
        from mnemonic import Mnemonic

        self._mnemonic = Mnemonic(language)
        words = folded("\n".join(self._mnemonic.wordlist)).split("\n")
        self.places = {word: place for place, word in enumerate(words)}

    def checksum_holds(self, words: list[str]) -> bool:
        spelled = (self._mnemonic.wordlist[self.places[word]] for word in words)
        return self._mnemonic.check(" ".join(spelled))

    def nearly_has(self, word: str) -> bool:
        """A slip of the finger or, in scripts without spaces, a word that touches its sentence."""
        if not word.isascii():
            ends = (end for size in range(1, 9) for end in (word[:size], word[-size:]))
            if any(end in self.places for end in ends):
                return True
        return len(word) <= 12 and not self._slips.isdisjoint(_with_deletions(word))

    @cached_property
    def _slips(self) -> frozenset[str]:
        return frozenset(slip for word in self.places for slip in _with_deletions(word) if slip)


def script_of(word: str) -> str:
    return "LATIN" if word.isascii() else unicodedata.name(word[0], "").partition(" ")[0]


def wordlists(script: str) -> list[Wordlist]:
    return [_wordlist(language) for language in _LANGUAGES.get(script, ())]


@cache
def _wordlist(language: str) -> Wordlist:
    return Wordlist(language)


def _with_deletions(word: str) -> list[str]:
    return [word, *(word[:place] + word[place + 1 :] for place in range(len(word)))]
