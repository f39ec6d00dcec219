"""Decodes the accounts of the two token programs: mints, token accounts and multisigs."""

from dataclasses import dataclass

from construct import Const, Flag, Int8ul, Int64ul, OneOf, Padding, Struct

from tick.chains.solana.addresses import TOKEN_2022_PROGRAM, TOKEN_PROGRAMS
from tick.chains.solana.extensions import Extensions, read_extensions
from tick.chains.solana.layout import KEY, TAGGED_KEY, parse
from tick.chains.solana.rpc.client import AccountInfo

MINT_SIZE = 82
TOKEN_ACCOUNT_SIZE = 165
MULTISIG_SIZE = 355
EXTENSIONS_START = TOKEN_ACCOUNT_SIZE + 1

_MINT = Struct(
    "mint_authority" / TAGGED_KEY,
    "supply" / Int64ul,
    "decimals" / Int8ul,
    Const(b"\x01"),
    "freeze_authority" / TAGGED_KEY,
)
_TOKEN_ACCOUNT = Struct(
    "mint" / KEY,
    "owner" / KEY,
    "amount" / Int64ul,
    Padding(36),
    "state" / OneOf(Int8ul, (1, 2)),
    Padding(12),
    "delegated" / Int64ul,
)
_MULTISIG = Struct("needed" / Int8ul, "count" / Int8ul, "initialized" / Flag, "signers" / KEY[11])


@dataclass(frozen=True)
class Mint:
    program: str
    supply: int
    decimals: int
    mint_authority: str | None
    freeze_authority: str | None
    extensions: Extensions


@dataclass(frozen=True)
class TokenAccount:
    mint: str
    owner: str
    amount: int
    delegated: int
    frozen: bool


@dataclass(frozen=True)
class Multisig:
    initialized: bool
    needed: int
    signers: tuple[str, ...]


def read_mint(account: AccountInfo) -> Mint | None:
    if not _is_kind(account, MINT_SIZE, 1) or not (base := parse(_MINT, account.data)):
        return None
    return Mint(
        account.owner,
        base.supply,
        base.decimals,
        base.mint_authority,
        base.freeze_authority,
        read_extensions(account.data[EXTENSIONS_START:]),
    )


def read_token_account(account: AccountInfo) -> TokenAccount | None:
    if not _is_kind(account, TOKEN_ACCOUNT_SIZE, 2):
        return None
    base = parse(_TOKEN_ACCOUNT, account.data)
    return base and TokenAccount(
        base.mint, base.owner, base.amount, base.delegated, frozen=base.state == 2
    )


def read_multisig(account: AccountInfo) -> Multisig | None:
    if account.owner not in TOKEN_PROGRAMS or len(account.data) != MULTISIG_SIZE:
        return None
    fields = _MULTISIG.parse(account.data)
    return Multisig(fields.initialized, fields.needed, tuple(fields.signers[: fields.count]))


def _is_kind(account: AccountInfo, plain_size: int, kind: int) -> bool:
    """Tell a plain account's type by its size, and an extended one's by its account-type byte."""
    data = account.data
    if len(data) == plain_size:
        return account.owner in TOKEN_PROGRAMS
    padding = bytes(TOKEN_ACCOUNT_SIZE - plain_size)
    return (
        account.owner == TOKEN_2022_PROGRAM
        and len(data) != MULTISIG_SIZE
        and data[plain_size:EXTENSIONS_START] == padding + bytes([kind])
    )
