"""Why something that looks like an address cannot be used.

A message quotes only the first few characters: what was pasted may be a mistyped key.
"""

from tick.domain.errors import InputError
from tick.domain.figure import METHOD, USER, Figure
from tick.domain.sentence import Sentence

_COPY_AGAIN = " Copy it again from its source."
_GIVE_TOKEN = " Paste the token's address instead."


def no_address() -> InputError:
    return _problem(
        "no_address",
        "There is no address in that. Anyone can copy a name or a ticker, so paste the address "
        "or a link to it.",
    )


def several(count: int) -> InputError:
    return _problem(
        "several_addresses",
        "That holds {address_count} addresses. Give each by itself.",
        address_count=Figure.count("Addresses given", count, USER),
    )


def transaction() -> InputError:
    return _problem("transaction", "That is a transaction, not an address." + _GIVE_TOKEN)


def bare_hash() -> InputError:
    return _problem(
        "not_an_address",
        "That has the length of a transaction hash or a private key, not of an address."
        + _GIVE_TOKEN,
    )


def other_chain(title: str) -> InputError:
    return _problem(
        "unknown_chain",
        "That is an address on {address_chain}, which Tick does not read.",
        address_chain=Figure.words("Chain of the address", title),
    )


def shortened(word: str) -> InputError:
    return _about(word, "address_cut_off", "is cut off: part of it is left out. Copy all of it.")


def wrong_length(word: str, *, evm: bool) -> InputError:
    prefix = word[:2].lower() == "0x"
    length = len(word) - 2 * prefix
    short = length < (40 if evm else 43)
    return _about(
        word,
        "address_cut_off" if short else "address_too_long",
        ("is too short and may be cut off" if short else "is too long")
        + ": it has {length_given} characters"
        + (" after 0x" if prefix else "")
        + (", and needs {length_needed}." if evm else ", and the usual length is {length_needed}.")
        + _COPY_AGAIN,
        length_given=Figure.count("Characters given", length, USER),
        length_needed=Figure.count("Characters in an address", 40 if evm else 44, METHOD),
    )


def out_of_range(word: str) -> InputError:
    cause = "is not a valid Solana address: a character is missing, extra or wrong."
    return _about(word, "bad_address", cause + _COPY_AGAIN)


def bad_checksum(word: str) -> InputError:
    cause = "fails its checksum: its capital letters do not match, so a character may be wrong."
    return _about(word, "bad_checksum", cause + _COPY_AGAIN)


def bad_character(word: str, index: int) -> InputError:
    plain = word[index].isascii()
    cause = "which such an address cannot contain." if plain else "a look-alike of a plain one."
    return _about(
        word,
        "bad_character" if plain else "look_alike_character",
        "has the character {character} at position {position}, " + cause + _COPY_AGAIN,
        character=Figure.name("Wrong character", word[index], USER),
        position=Figure.count("Position of the wrong character", index + 1, USER),
    )


def case_lost(word: str) -> InputError:
    cause = (
        "is all in lower case, as in DexScreener's links."
        if word.islower()
        else "is all in capitals."
    )
    remedy = (
        " On Solana that makes it a different address. Use the page's copy button for the "
        "token's address and paste that."
    )
    return _about(word, "address_case_lost", cause + remedy)


def split(word: str) -> InputError:
    cause = "meets a line break, and it is unclear where it ends. Paste it on a line by itself."
    return _about(word, "address_split", cause)


def _about(word: str, code: str, cause: str, **figures: Figure) -> InputError:
    start = Figure.name("Start of the address", word[:6], USER)
    return _problem(
        code, "The address that starts {address_start} " + cause, address_start=start, **figures
    )


def _problem(code: str, template: str, **figures: Figure) -> InputError:
    return InputError(code, Sentence.of(template, **figures))
