"""The token programs' instructions, packed by hand: solders has no builders for them."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from solders.instruction import AccountMeta, Instruction
from solders.pubkey import Pubkey
from solders.system_program import transfer

from tick.chains.solana.addresses import (
    ASSOCIATED_TOKEN_PROGRAM,
    SYSTEM_PROGRAM,
    associated_account,
    key_bytes,
)


class Role(IntEnum):
    """The authorities that `set_authority` can hand over."""

    MINT = 0
    FREEZE = 1
    TRANSFER_FEE = 4
    PERMANENT_DELEGATE = 8
    PAUSE = 16


def instruction(
    program: str, data: bytes, *accounts: str, write: Sequence[str] = (), sign: Sequence[str] = ()
) -> Instruction:
    metas = [AccountMeta(Pubkey.from_string(key), key in sign, key in write) for key in accounts]
    return Instruction(Pubkey.from_string(program), data, metas)


def pay(sender: str, recipient: str, lamports: int) -> Instruction:
    source, target = Pubkey.from_string(sender), Pubkey.from_string(recipient)
    return transfer({"from_pubkey": source, "to_pubkey": target, "lamports": lamports})


def tagged_key(address: str | None) -> bytes:
    return b"\x01" + key_bytes(address) if address else b"\0"


def key_or_zero(address: str | None) -> bytes:
    return key_bytes(address or SYSTEM_PROGRAM)


def text(value: str) -> bytes:
    raw = value.encode()
    return struct.pack("<I", len(raw)) + raw


@dataclass(frozen=True)
class Coin:
    """A mint, and the instructions that act on it. Holders are named by wallet."""

    address: str
    program: str
    decimals: int

    def account_of(self, owner: str) -> str:
        return associated_account(owner, self.address, self.program)

    def open_account(self, owner: str, payer: str) -> Instruction:
        """Create the owner's associated token account, unless it exists."""
        account = self.account_of(owner)
        keys = (payer, account, owner, self.address, SYSTEM_PROGRAM, self.program)
        return instruction(
            ASSOCIATED_TOKEN_PROGRAM, b"\x01", *keys, write=[payer, account], sign=[payer]
        )

    def mint_to(self, owner: str, amount: int, by: str, signers: Sequence[str] = ()) -> Instruction:
        """`signers` sign for a multisig."""
        targets = (self.address, self.account_of(owner))
        data = struct.pack("<BQ", 7, amount)
        return instruction(
            self.program, data, *targets, by, *signers, write=targets, sign=signers or [by]
        )

    def transfer(self, sender: str, to: str, amount: int, by: str | None = None) -> Instruction:
        source, target, signer = self.account_of(sender), self.account_of(to), by or sender
        data = struct.pack("<BQB", 12, amount, self.decimals)
        keys = (source, self.address, target, signer)
        return instruction(self.program, data, *keys, write=[source, target], sign=[signer])

    def burn(self, owner: str, amount: int) -> Instruction:
        targets = (self.account_of(owner), self.address)
        data = struct.pack("<BQ", 8, amount)
        return instruction(self.program, data, *targets, owner, write=targets, sign=[owner])

    def freeze(self, owner: str, by: str, *, frozen: bool = True) -> Instruction:
        account = self.account_of(owner)
        data = bytes([10 if frozen else 11])
        keys = (account, self.address, by)
        return instruction(self.program, data, *keys, write=[account], sign=[by])

    def set_authority(self, role: Role, to: str | None, by: str) -> Instruction:
        return self.on_mint(bytes([6, role]) + tagged_key(to), by)

    def set_fee(self, bps: int, most: int, by: str) -> Instruction:
        """Schedule a transfer fee, which takes effect two epochs later."""
        return self.on_mint(struct.pack("<BBHQ", 26, 5, bps, most), by)

    def pause(self, by: str) -> Instruction:
        return self.on_mint(bytes([44, 1]), by)

    def on_mint(self, data: bytes, *signers: str) -> Instruction:
        keys = (self.address, *signers)
        return instruction(self.program, data, *keys, write=[self.address], sign=signers)
