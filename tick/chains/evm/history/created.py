"""Where a wallet's own deployments land."""

from eth_utils.crypto import keccak


def created_address(deployer: str, nonce: int) -> str:
    """The hash of the RLP list of the deployer and the nonce."""
    digits = nonce.to_bytes((nonce.bit_length() + 7) // 8)
    number = digits if 0 < nonce < 0x80 else bytes([0x80 + len(digits)]) + digits
    items = b"\x94" + bytes.fromhex(deployer[2:]) + number
    return "0x" + keccak(bytes([0xC0 + len(items)]) + items)[12:].hex()
