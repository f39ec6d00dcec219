"""Where a wallet's own deployments land."""

from eth_utils.crypto import keccak


def created_address(deployer: str, nonce: int) -> str:
    """Return the address of the contract that `deployer` makes with CREATE at `nonce`."""
    digits = nonce.to_bytes((nonce.bit_length() + 7) // 8)
    number = digits if 0 < nonce < 0x80 else bytes([0x80 + len(digits)]) + digits
    items = b"\x94" + bytes.fromhex(deployer[2:]) + number
    return "0x" + keccak(bytes([0xC0 + len(items)]) + items)[12:].hex()
