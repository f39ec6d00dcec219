"""Reads a single word as an address, a broken address or neither."""

import re

import regex

from tick.domain.errors import InputError
from tick.pasted import problems
from tick.pasted.characters import (
    LOOK_ALIKE,
    OUTSIDE_BASE58,
    base58_bytes,
    base58check_bytes,
    looks_random,
)

# A word also ends where a whole 0x address starts, as in "CA0x…".
WORD = regex.compile(rf"[{LOOK_ALIKE}](?:(?!0[xX][0-9a-fA-F]{{40}})[{LOOK_ALIKE}])*+")
LAUNCHPAD_ENDINGS = ("pump", "bonk", "moon")
"""The words that launchpads make their addresses end in."""
_SHORTEST = 13
"""Shorter hex is a selector or a number."""

_EVM = re.compile(r"0[xX][0-9a-fA-F]{40}|(?=\d*[a-fA-F])(?=\D*\d)[0-9a-fA-F]{40}")
_NOT_HEX = re.compile(r"[^0-9a-fA-F]")
_WORDS_OR_NUMBER = re.compile(r"(?:[A-Z]?[a-z]{2,}+)++|[A-Z]+|\d+")
_BECH32 = re.compile(r"(bc|tb|ltc|cosmos|addr)1[02-9ac-hj-np-z]{25,}", re.IGNORECASE)
_BECH32_CHAINS = {
    "bc": "Bitcoin",
    "tb": "Bitcoin",
    "ltc": "Litecoin",
    "cosmos": "Cosmos",
    "addr": "Cardano",
}
_BASE58CHECK_CHAINS = {0: "Bitcoin", 5: "Bitcoin", 30: "Dogecoin", 48: "Litecoin", 65: "Tron"}


def is_whole(word: str) -> bool:
    """Return whether the word has the form of an address, leaving its checksum aside."""
    return 32 <= len(word) <= 44 and word.isascii() and (is_evm(word) or _is_solana(word))


def is_evm(word: str) -> bool:
    return _EVM.fullmatch(word) is not None


def read_word(word: str) -> str | InputError | None:
    """Return the address in its standard form, the problem with a broken one, or None for another
    word."""
    if len(word) < _SHORTEST:
        return None
    if not word.isascii():
        return _look_alike(word)
    if is_evm(word):
        return "0x" + word[-40:].lower() if _checksum_holds(word) else problems.bad_checksum(word)
    if is_whole(word):
        return word
    if word[:2].lower() == "0x":
        return _broken_evm(word)
    if not _NOT_HEX.search(word):
        return _broken_bare_hex(word)
    if word[0] in "Oo" and is_evm("0" + word[1:]):
        return problems.bad_character(word, 0)
    if is_evm("0" + word):
        return problems.shortened(word)
    return _on_other_chain(word) or _broken_solana(word)


def _is_solana(word: str) -> bool:
    prose = _WORDS_OR_NUMBER.fullmatch(word) or word.islower() or word.isupper()
    return (not prose or _is_padded(word)) and len(base58_bytes(word)) == 32


def _is_padded(word: str) -> bool:
    """Return whether the address is padded with ones, as the system program's is, and so does not
    look random."""
    return "1111111" in word


def _checksum_holds(word: str) -> bool:
    digits = word[-40:]
    if digits in (digits.lower(), digits.upper()):
        return True
    # Slow to import, and only mixed case carries a checksum.
    from eth_utils.address import is_checksum_address

    return is_checksum_address("0x" + digits)


def _broken_evm(word: str) -> InputError | None:
    stray = _NOT_HEX.search(word, 2)
    if stray is None:
        return problems.bare_hash() if len(word) == 66 else problems.wrong_length(word, evm=True)
    # Handles such as 0xSomebody start this way too.
    if len(word) < 30 or len(_NOT_HEX.findall(word, 2)) > len(word) // 4:
        return None
    if stray.start() >= 42:
        return problems.wrong_length(word, evm=True)
    return problems.bad_character(word, stray.start())


def _broken_bare_hex(word: str) -> InputError | None:
    if word.isdigit() or word.isalpha():
        return None
    if len(word) == 64:
        return problems.bare_hash()
    return problems.wrong_length(word, evm=True) if 36 <= len(word) <= 44 else None


def _on_other_chain(word: str) -> InputError | None:
    if bech32 := _BECH32.fullmatch(word):
        return problems.other_chain(_BECH32_CHAINS[bech32[1].lower()])
    payload = base58check_bytes(word) if 26 <= len(word) <= 35 else b""
    if len(payload) == 21 and payload[0] in _BASE58CHECK_CHAINS:
        return problems.other_chain(_BASE58CHECK_CHAINS[payload[0]])
    return None


def _broken_solana(word: str) -> InputError | None:
    if not 20 <= len(word) <= 100 or word.isdigit():
        return None
    if (word.islower() or word.isupper()) and not _is_padded(word):
        lost = len(word) in (43, 44) and "0" not in word and not word.isalpha()
        return problems.case_lost(word) if lost else None
    if not looks_random(word) and not _is_padded(word):
        return None
    if stray := OUTSIDE_BASE58.search(word):
        # At other lengths it is more likely some other kind of identifier.
        return problems.bad_character(word, stray.start()) if 40 <= len(word) <= 46 else None
    if len(base58_bytes(word)) == 64:
        return problems.transaction()
    if len(word) in (43, 44):
        return problems.case_lost(word) if word.islower() else problems.out_of_range(word)
    return problems.wrong_length(word, evm=False)


def _look_alike(word: str) -> InputError | None:
    strays = [index for index, character in enumerate(word) if not character.isascii()]
    if len(word) < 32 or len(strays) > len(word) * 2 // 3:
        return None
    plain = "".join(character if character.isascii() else "a" for character in word)
    return problems.bad_character(word, strays[0]) if word[0] == "0" or read_word(plain) else None
