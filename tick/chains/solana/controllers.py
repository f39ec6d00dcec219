"""Finds who controls an authority: a wallet, a program or a multisig.

A result of None means that provably nobody can use the authority.
"""

from collections import Counter
from collections.abc import Mapping

from construct import Const, Flag, Padding, Struct

from tick.chains.solana.addresses import (
    BURN_ADDRESSES,
    FIXED_LOADERS,
    UPGRADEABLE_LOADER,
    can_have_a_private_key,
    derive,
    key_bytes,
)
from tick.chains.solana.layout import KEY, parse
from tick.chains.solana.rpc.client import AccountInfo
from tick.chains.solana.token_accounts import MULTISIG_SIZE, Multisig, read_multisig
from tick.domain.power import Controller, ControllerKind

HEAD_BYTES = MULTISIG_SIZE + 1
"""How much of an authority's account to read, to tell a multisig from any longer account."""

_PROGRAM_DATA = Struct(Const(b"\x03\0\0\0"), Padding(8), "upgradable" / Flag, "authority" / KEY)


def token_authority(address: str, accounts: Mapping[str, AccountInfo] | None) -> Controller | None:
    """Return who controls a mint's authority. `accounts` is None if they could not be read."""
    if accounts is None:
        return Controller(ControllerKind.UNKNOWN, address)
    account = accounts.get(address)
    # Each token program honours the other's multisigs. Any other account signs for itself.
    if account and (multisig := read_multisig(account)):
        return _multisig_controller(address, multisig)
    return _signer(address)


def program_data_address(program: str) -> str:
    return derive(UPGRADEABLE_LOADER, key_bytes(program))


def upgrade_authority(
    program: str, accounts: Mapping[str, AccountInfo] | None
) -> Controller | None:
    """Return who can replace a program's code."""
    accounts = accounts or {}
    account, code = accounts.get(program), accounts.get(program_data_address(program))
    if account and account.executable and account.owner in FIXED_LOADERS:
        return None
    header = parse(_PROGRAM_DATA, code.data if code and code.owner == UPGRADEABLE_LOADER else b"")
    if header is None:
        return Controller(ControllerKind.UNKNOWN)
    return _signer(header.authority) if header.upgradable else None


def _signer(address: str) -> Controller | None:
    if address in BURN_ADDRESSES:
        return None
    is_wallet = can_have_a_private_key(address)
    return Controller(ControllerKind.WALLET if is_wallet else ControllerKind.PROGRAM, address)


def _multisig_controller(address: str, multisig: Multisig) -> Controller | None:
    if not multisig.initialized:
        # Whoever initializes it first chooses its signers.
        return Controller(ControllerKind.ANYONE)
    # One signature counts once for each seat that its key holds.
    seats = Counter(signer for signer in multisig.signers if signer not in BURN_ADDRESSES)
    if seats.total() < multisig.needed:
        return None
    sole_signers = [signer for signer, count in seats.items() if count >= multisig.needed]
    if sole_signers:
        return _signer(max(sole_signers, key=can_have_a_private_key))
    return Controller(ControllerKind.MULTISIG, address)
