"""Recognises BIP-39 seed phrases, also mistyped ones, without taking prose for one."""

import re
import unicodedata
from collections.abc import Iterator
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
SHORTEST_PHRASE = 12
_LENGTHS = (12, 15, 18, 21, 24)
_MOST_TYPOS = 2
_NUMBERING = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|\bword ?#?\d{1,2}[:=]|\\[nrt]")
_ASCII_WORD = re.compile(r"[a-z]+")
_WORD = regex.compile(r"\p{Latin}+|\p{Cyrillic}+|\p{Hiragana}+|\p{Hangul}+|\p{Han}+")
_HAN_RUN = regex.compile(r"\p{Han}(?:\s?\p{Han}){11,}")
_CALLED_A_PHRASE = re.compile(r"助[记記][词詞]|[种種]子|seed|mnemonic")
# What holds English sentences together: words that are in no list, and words that are in the
# English one but that a drawn phrase seldom has many of.
_UNLISTED_GRAMMAR = frozenset(
    re.findall(r"\w+", "the and for was how why who its our your from with")
)
_GRAMMAR = _UNLISTED_GRAMMAR | frozenset(
    re.findall(
        r"\w+",
        """about again all also always any because before can have into just know like more much
        must now only other please still such that then there they this very want what when where
        will you""",
    )
)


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
        """Return whether a listed word is one typo away or, in a script without spaces, touches the
        text beside it."""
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


def has_seed_phrase(text: str) -> bool:
    text = _NUMBERING.sub(" ", folded(text))
    if text.isascii():
        return _in_words(_ASCII_WORD.findall(text))
    return _in_words(_WORD.findall(text)) or _in_unspaced_chinese(text)


def _in_words(words: list[str]) -> bool:
    if len(words) < SHORTEST_PHRASE:
        return False
    # Shape alone rules out nearly every message before any wordlist is loaded.
    starts = _windows([_may_be_listed(word) for word in words])
    scripts = {script_of(words[start + offset]) for start in starts for offset in (4, 5, 6)}
    for wordlist in (wordlist for script in scripts for wordlist in wordlists(script)):
        listed = [word in wordlist.places for word in words]
        if any(_is_phrase(wordlist, words, start) for start in _windows(listed)):
            return True
    return False


def _may_be_listed(word: str) -> bool:
    if word.isascii():
        return 3 <= len(word) <= 9 and word not in _UNLISTED_GRAMMAR
    return len(word) == 1 or script_of(word) != "CJK"


def _windows(fits: list[bool]) -> Iterator[int]:
    """Yield each start of twelve words in a row that fit, allowing for typos."""
    misfits = 0
    for end, fit in enumerate(fits):
        misfits += not fit
        start = end - SHORTEST_PHRASE + 1
        if start >= 0:
            if misfits <= _MOST_TYPOS:
                yield start
            misfits -= not fits[start]


def _is_phrase(wordlist: Wordlist, words: list[str], start: int) -> bool:
    window = words[start : start + SHORTEST_PHRASE]
    unlisted = [word for word in window if word not in wordlist.places]
    grammar = sum(word in _GRAMMAR for word in window)
    # One run of listed words in sixteen has a good checksum by chance.
    if not unlisted and grammar < 6 and wordlist.checksum_holds(window):
        return True
    if grammar + len(unlisted) > 4 or _is_chant(wordlist, window):
        return False
    if not _UNLISTED_GRAMMAR.isdisjoint(unlisted):
        return False
    return len(unlisted) < 2 or all(map(wordlist.nearly_has, unlisted))


def _is_chant(wordlist: Wordlist, window: list[str]) -> bool:
    """Return whether the words repeat as chat does ("buy now buy now"). The phrases for all zeros
    or all ones repeat too, and do not count."""
    return len(set(window)) < 9 and wordlist.places.get(max(window, key=window.count)) not in (
        0,
        2047,
    )


def _in_unspaced_chinese(text: str) -> bool:
    announced = _CALLED_A_PHRASE.search(text) is not None
    for spaced in _HAN_RUN.findall(text):
        run = "".join(spaced.split())
        starts = range(len(run) - SHORTEST_PHRASE + 1) if announced else ()
        stretches = [run[start : start + SHORTEST_PHRASE] for start in starts]
        if len(run) in _LENGTHS:
            stretches.append(run)
        if any(_is_drawn(list(stretch), announced) for stretch in stretches):
            return True
    return False


def _is_drawn(characters: list[str], announced: bool) -> bool:
    """The Chinese lists are the commonest characters by rank, and prose keeps to their start.

    The mean rank of a drawn phrase is 1,024, give or take 170.
    """
    for wordlist in wordlists("CJK"):
        if all(character in wordlist.places for character in characters):
            rank = sum(wordlist.places[character] for character in characters) // len(characters)
            if rank > (650 if announced else 800) or (
                rank > 550 and wordlist.checksum_holds(characters)
            ):
                return True
    return False
