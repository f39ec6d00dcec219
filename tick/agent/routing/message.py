"""Parses a message into its addresses, ENS names, numbers, words and chain."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass

import regex

from tick.config.settings import Settings
from tick.domain import display
from tick.domain.errors import InputError
from tick.domain.typed_number import TypedNumber, parse_number
from tick.pasted.addresses import Pasted, find_addresses
from tick.prompts import data

# Without its emoji or dollar sign, a name is another's.
_IN_A_LABEL = r"\w$\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}-"
_ENS_NAME = regex.compile(
    rf"(?<![.{_IN_A_LABEL}])(?:[{_IN_A_LABEL}]{{1,63}}\.){{1,4}}eth\b(?!\.\w)", regex.IGNORECASE
)
_AFTER_ON = re.compile(r"\b(?:on|en|sur|auf|na|chain[:=]?) (?:the )?(\w+)")
_NUMBER = re.compile(
    r"(?<![\w.,-])(-?\$?\.?\d(?:[\d.,]*\d)?(?:[kmb]\b| ?(?:thousand|million|billion)\b)?"
    r"(?: ?(?:%|\$|percent\b|dollars\b))?)(?:u\b|(?!\w)|(?=sol|eth|bnb))"
    r"(?= ?(?:worth )?(?:of |in )?([a-z]+|.?))",
    re.ASCII,
)
_MOST_NUMBERS = 40
MESSAGE_LENGTH = 4_000


@dataclass(frozen=True)
class ParsedMessage:
    message: str
    pasted: Pasted
    ens_names: tuple[str, ...]
    text: str
    """The message without its addresses and ENS names."""
    words: str
    """`text` in lower case, without end punctuation."""
    chain: str | None
    """The chain that the words name, which Tick may not read."""

    @property
    def numbers(self) -> dict[int, tuple[TypedNumber, str]]:
        """Each number, with the word after it, by its place. An ambiguous one is left out."""
        found = {}
        for place, (text, unit) in enumerate(_NUMBER.findall(self.words)[:_MOST_NUMBERS], 1):
            with suppress(InputError):
                found[place] = parse_number(text), unit
        return found


def is_too_long(text: str) -> bool:
    """Count it as it is read too: one character can normalise to eighteen."""
    return len(text) > MESSAGE_LENGTH or len(unicodedata.normalize("NFKC", text)) > MESSAGE_LENGTH


def parse_message(message: str, settings: Settings) -> ParsedMessage:
    pasted = find_addresses(message)
    text = unicodedata.normalize("NFKC", display.printable(pasted.rest, len(pasted.rest) + 1))
    names = tuple(dict.fromkeys(name.lower() for name in _ENS_NAME.findall(text)))
    text = " ".join(_ENS_NAME.sub(" ", text).split())
    words = text.lower().replace("\u2019", "'").strip(" ?!.,:;\"'\u00bf\u00a1")
    return ParsedMessage(message, pasted, names, text, words, _chain_named(words, settings))


def _chain_named(words: str, settings: Settings) -> str | None:
    for name in (*_AFTER_ON.findall(words), words):
        if chain := name and not name.isdigit() and settings.chain_named(name):
            return chain.name
        if name in data("references")["arguments"]["other_chains"]:
            return str(name)
    return None
