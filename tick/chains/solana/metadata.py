"""Reads a mint's name and symbol. Metadata that is malformed, or is another mint's, is ignored."""

from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256

from construct import Const, Construct, Padding, Struct

from tick.chains.solana.addresses import METAPLEX_PROGRAM, TOKEN_PROGRAMS, metaplex_address
from tick.chains.solana.extensions import Extension
from tick.chains.solana.layout import KEY, TEXT, parse
from tick.chains.solana.rpc.client import AccountInfo
from tick.chains.solana.token_accounts import Mint
from tick.chains.solana.token_context import TokenContext
from tick.domain.token import Token
from tick.domain.unread import UnreadableError

_HEAD_BYTES = 4096
"""The name and symbol come first in a metadata account."""

_NAMES = Struct(Padding(32), "mint" / KEY, "name" / TEXT, "symbol" / TEXT)
_METAPLEX = Struct(Const(b"\x04"), *_NAMES.subcons)
# Any program may hold a mint's metadata in the form of the token-metadata interface.
_INTERFACE = Struct(
    Const(sha256(b"spl_token_metadata_interface:token_metadata").digest()[:8]),
    Padding(4),
    *_NAMES.subcons,
)


@dataclass(frozen=True)
class Metadata:
    name: str | None = None
    symbol: str | None = None


async def read_token(context: TokenContext) -> Token:
    snapshot, mint = await context.snapshot(), await context.mint()
    names = (
        await _token_2022_metadata(context, mint)
        or _in_account(context.address, snapshot.metaplex)
        or Metadata()
    )
    return Token(
        context.chain.name,
        context.address,
        snapshot.source,
        names.name,
        names.symbol,
        mint.decimals,
        mint.supply,
    )


async def _token_2022_metadata(context: TokenContext, mint: Mint) -> Metadata | None:
    """Read the metadata in the mint itself, or in the account that its metadata pointer names."""
    address, target = context.address, mint.extensions.field(Extension.METADATA_POINTER, "address")
    if target in (None, address):
        return _names(_NAMES, mint.extensions.field(Extension.METADATA, "raw") or b"", address)
    if target != metaplex_address(address):
        with suppress(UnreadableError):
            accounts = await context.rpc.accounts([target], head=_HEAD_BYTES)
            return _in_account(address, accounts.found.get(target))
    return None


def _in_account(address: str, account: AccountInfo | None) -> Metadata | None:
    # A token program keeps a mint's metadata nowhere but in that mint.
    if account is None or account.owner in TOKEN_PROGRAMS:
        return None
    layout = _METAPLEX if account.owner == METAPLEX_PROGRAM else _INTERFACE
    return _names(layout, account.data, address)


def _names(layout: Construct, data: bytes, address: str) -> Metadata | None:
    fields = parse(layout, data)
    if fields is None or fields.mint != address:
        return None
    return Metadata(fields.name or None, fields.symbol or None)
