"""Puts back together an address that invisible characters or line breaks have split."""

import re

import regex

from tick.domain.errors import InputError
from tick.pasted import problems
from tick.pasted.characters import INVISIBLE, LINE_BREAK, MOST_LINES, WRAPPED, unstyled
from tick.pasted.words import LAUNCHPAD_ENDINGS, WORD, is_evm, is_whole

_HIDDEN_GAPS = regex.compile(
    rf"(?<![0-9A-Za-z])[0-9A-Za-z]++(?:{INVISIBLE.pattern}+[0-9A-Za-z]++)+"
)
_SCRIPT_RUN = re.compile(r"[\x00-\x7f]+|[^\x00-\x7f]+")
_BREAK = re.compile(f"({LINE_BREAK})")
_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z]+|\d{1,2}")
_MORE_WORDS = re.compile(r"[.):,]? {1,8}\w")


def repair_addresses(text: str) -> tuple[str, list[InputError]]:
    """Return the text with split addresses joined, and a problem for each that can be joined in two
    ways."""
    text = unstyled(text)
    if INVISIBLE.search(text):
        text = INVISIBLE.sub("", _HIDDEN_GAPS.sub(_close_gaps, text))
    if not text.isascii():
        text = WORD.sub(_split_alphabets, text)
    unclear: list[InputError] = []
    return WRAPPED.sub(lambda wrapped: _join_lines(wrapped, unclear), text), unclear


def _close_gaps(run: regex.Match[str]) -> str:
    """Remove invisible characters. One that separates an address from a word becomes a space."""
    pieces = INVISIBLE.split(run[0])
    joined = "".join(pieces)
    # Longer runs are several addresses, or a signature or a pool id that must stay whole.
    parted = len(joined) < 64 and not is_whole(joined) and any(map(is_whole, pieces))
    return " ".join(pieces) if parted or all(map(is_whole, pieces)) else joined


def _split_alphabets(word: regex.Match[str]) -> str:
    """Put a space between an address and a Russian or Greek word that touches it."""
    runs = _SCRIPT_RUN.findall(word[0])
    # A Solana address whose first or last letter is a look-alike can leave another valid one.
    parted = any(is_whole(run) and (len(word[0]) > 44 or run[:2].lower() == "0x") for run in runs)
    return " ".join(runs) if parted else word[0]


def _join_lines(wrapped: re.Match[str], unclear: list[InputError]) -> str:
    parts = _BREAK.split(wrapped[0])
    pieces, breaks = parts[::2], [*parts[1::2], ""]
    line_goes_on = _MORE_WORDS.match(wrapped.string, wrapped.end()) is not None
    kept: list[str] = []
    start = 0
    while start < len(pieces):
        end = _end_of_address(pieces, start)
        group = pieces[start:end]
        opens_a_sentence = line_goes_on and end == len(pieces)
        if len(group) == 1:
            kept.append(group[0])
        elif not _holds_another_address(group) and not _may_be_a_word(group, opens_a_sentence):
            kept.append("".join(group))
        elif is_whole(group[-1]) or (is_whole(group[0]) and opens_a_sentence):
            kept.append("\n".join(group))
        else:
            unclear.append(problems.split("".join(group)))
        kept.append(breaks[end - 1])
        start = end
    return "".join(kept)


def _end_of_address(pieces: list[str], start: int) -> int:
    """Return the index after the pieces from `start` that make an address together, or `start + 1`
    if none do."""
    ends = range(min(start + MOST_LINES, len(pieces)), start + 1, -1)
    return next((end for end in ends if is_whole("".join(pieces[start:end]))), start + 1)


def _holds_another_address(group: list[str]) -> bool:
    """Return whether one piece is an address by itself. Most Solana addresses are still valid
    without their first or last character."""
    return not is_evm("".join(group)) and any(map(is_whole, group))


def _may_be_a_word(group: list[str], opens_a_sentence: bool) -> bool:
    """Return whether the last piece may be a word. A cut-off address and the first word of the next
    line can add up to a valid address."""
    last = group[-1]
    if last in LAUNCHPAD_ENDINGS or len(last) > 8 or not _WORD_OR_NUMBER.fullmatch(last):
        return False
    if is_evm("".join(group)):
        return opens_a_sentence and len(last) < 3
    return opens_a_sentence or len(last) > 2
