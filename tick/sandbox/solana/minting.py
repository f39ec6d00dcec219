"""Creates mints, with or without Token-2022 extensions, by running the token programs."""

import struct
from dataclasses import dataclass
from hashlib import sha256

from solders.instruction import Instruction
from solders.pubkey import Pubkey
from solders.system_program import create_account

from tick.chains.solana.addresses import (
    METAPLEX_PROGRAM,
    TOKEN_2022_PROGRAM,
    TOKEN_PROGRAM,
    key_bytes,
    metaplex_address,
)
from tick.chains.solana.token_accounts import EXTENSIONS_START, MINT_SIZE, MULTISIG_SIZE
from tick.sandbox.solana.engine import Engine, new_address
from tick.sandbox.solana.instructions import Coin, Role, instruction, key_or_zero, tagged_key, text

_INITIALIZE_METADATA = sha256(b"spl_token_metadata_interface:initialize_account").digest()[:8]
NO_CAP = 2**64 - 1
_METAPLEX_SIZE = 679
# Rent for the metadata that the program appends to a mint, apart from its texts.
_METADATA_ROOM = 100


@dataclass(frozen=True)
class MintExtension:
    size: int
    """The bytes that its value takes in the mint."""
    initialize: bytes
    """The instruction's data."""


def transfer_fee(bps: int, most: int = NO_CAP, authority: str | None = None) -> MintExtension:
    keys = tagged_key(authority) * 2
    return MintExtension(108, bytes([26, 0]) + keys + struct.pack("<HQ", bps, most))


def permanent_delegate(delegate: str) -> MintExtension:
    return MintExtension(32, bytes([35]) + key_bytes(delegate))


def metadata_pointer(address: str) -> MintExtension:
    return MintExtension(64, bytes([39, 0]) + key_or_zero(None) + key_bytes(address))


def create_mint(
    engine: Engine,
    *extensions: MintExtension,
    names: tuple[str, str] | None = None,
    mint_authority: str | None = None,
    freeze_authority: str | None = None,
    holder: str | None = None,
    supply: int = 10**15,
    decimals: int = 6,
    address: str | None = None,
    creator: str | None = None,
) -> Coin:
    """With extensions it is a Token-2022 mint. `names` are its name and symbol. The whole
    supply goes to `holder`, or else to `creator`, who pays for the one transaction that makes
    it and is by default the engine's payer."""
    program = TOKEN_2022_PROGRAM if extensions else TOKEN_PROGRAM
    coin = Coin(address or new_address(), program, decimals)
    payer = creator or engine.payer
    owner = holder or payer
    naming = []
    if names and extensions:
        extensions += (metadata_pointer(coin.address),)
        naming.append(_embed_metadata(coin, payer, *names))
    elif names:
        plant_metaplex(engine, coin.address, *names)
    size = EXTENSIONS_START + sum(4 + each.size for each in extensions) if extensions else MINT_SIZE
    # A mint is padded so that it cannot be taken for a multisig.
    size += 2 * (size == MULTISIG_SIZE)
    room = _METADATA_ROOM + len("".join(names or ()).encode())
    minting = [coin.open_account(owner, payer), coin.mint_to(owner, supply, payer)]
    engine.send(
        allocate(engine, payer, coin.address, coin.program, size, room),
        *(coin.on_mint(extension.initialize) for extension in extensions),
        coin.on_mint(bytes([20, decimals]) + key_bytes(payer) + tagged_key(freeze_authority)),
        *naming,
        *(minting if supply else ()),
        coin.set_authority(Role.MINT, mint_authority, payer),
        payer=payer,
    )
    return coin


def plant_metaplex(engine: Engine, mint: str, name: str, symbol: str) -> str:
    """Write a metadata account directly, since LiteSVM lacks the Metaplex program."""
    texts = text(name.ljust(32, "\0")) + text(symbol.ljust(10, "\0")) + text("\0" * 200)
    data = b"\x04" + key_bytes(engine.payer) + key_bytes(mint) + texts
    return engine.plant(metaplex_address(mint), METAPLEX_PROGRAM, data.ljust(_METAPLEX_SIZE, b"\0"))


def _embed_metadata(coin: Coin, authority: str, name: str, symbol: str) -> Instruction:
    data = _INITIALIZE_METADATA + text(name) + text(symbol) + text("")
    keys = (coin.address, authority) * 2
    return instruction(coin.program, data, *keys, write=[coin.address], sign=[authority])


def allocate(
    engine: Engine, payer: str, address: str, program: str, size: int, room: int = 0
) -> Instruction:
    return create_account(
        {
            "from_pubkey": Pubkey.from_string(payer),
            "to_pubkey": Pubkey.from_string(address),
            "lamports": engine.rent(size + room),
            "space": size,
            "owner": Pubkey.from_string(program),
        }
    )
