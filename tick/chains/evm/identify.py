"""Tells what kind of thing an address is: a wallet, a token, an NFT, a pool or a burn address."""

import asyncio
from dataclasses import dataclass
from typing import Any

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.calls import Call
from tick.chains.evm.rpc.node import At, EvmNode
from tick.chains.evm.simulation.fresh_wallets import fresh_wallet
from tick.domain.token import AddressKind

_LOWEST_WALLET = 2**32
_DEAD = "0xdead000000000000000042069420694206942069"
_SUPPORTS = Function("supportsInterface(bytes4)", "bool")
_ERC721, _ERC1155, _NO_INTERFACE = map(bytes.fromhex, ("80ac58cd", "d9b67a26", "ffffffff"))
PAIR_GETTERS = Function("token0()", "address"), Function("token1()", "address")
DELEGATION_PREFIX = bytes.fromhex("ef0100")


@dataclass(frozen=True)
class Classification:
    kind: AddressKind
    """The address's kind, unless a venue confirms that it is a pool."""
    pool_assets: tuple[str, str] | None = None
    """The pair that it claims to trade. This proves nothing: any contract can name two tokens."""
    code: bytes = b""
    supply: int | None = None


def is_burn(address: str) -> bool:
    """Return whether nobody can have the key: zero, 0x…dead, or an address with too many leading
    zeros to have been found by brute force."""
    return int(address, 16) < _LOWEST_WALLET or address == _DEAD


def is_wallet_code(code: bytes) -> bool:
    """Return whether a private key controls the account: it has no code, or only an EIP-7702
    delegation."""
    return not code or (len(code) == 23 and code.startswith(DELEGATION_PREFIX))


async def classify(node: EvmNode, address: str) -> Classification:
    """Classify an address by how it answers the standard getters, in one round trip."""

    async def view(function: Function, *arguments: Any) -> Any:
        return function.result(await node.call(Call(address, function(*arguments)), "latest"))

    someone = fresh_wallet()
    code, used, token_answers, (erc721, erc1155, anything), assets = await asyncio.gather(
        node.code(address, "latest"),
        asyncio.gather(node.nonce(address, "latest"), node.balance(address, "latest")),
        asyncio.gather(
            view(erc20.TOTAL_SUPPLY),
            view(erc20.BALANCE_OF, someone),
            view(erc20.ALLOWANCE, someone, fresh_wallet()),
        ),
        asyncio.gather(*(view(_SUPPORTS, name) for name in (_ERC721, _ERC1155, _NO_INTERFACE))),
        claimed_assets(node, address, "latest"),
    )
    if is_wallet_code(code):
        return Classification(AddressKind.WALLET if code or any(used) else AddressKind.UNUSED)
    # No NFT standard has allowances, so a token cannot escape its check by claiming to be one.
    if (erc721 or erc1155) and not anything and token_answers[-1] is None:
        return Classification(AddressKind.NFT)
    answered = sum(answer is not None for answer in token_answers)
    is_token = answered >= 2 or await asyncio.to_thread(_has_token_code, code)
    kind = AddressKind.TOKEN if is_token else AddressKind.CONTRACT
    return Classification(kind, assets, code, token_answers[0])


async def claimed_assets(node: EvmNode, address: str, at: At) -> tuple[str, str] | None:
    """Return the contract's `token0` and `token1`, if it has them."""
    outcomes = await asyncio.gather(
        *(node.call(Call(address, side()), at) for side in PAIR_GETTERS)
    )
    first, second = map(Function.result, PAIR_GETTERS, outcomes)
    return (first, second) if first and second and first != second else None


def _has_token_code(code: bytes) -> bool:
    """Look for the ERC-20 selectors in the bytecode, to recognise a token whose getters revert."""
    from evmole import contract_info

    functions = contract_info(code, selectors=True).functions or []
    selectors = {bytes.fromhex(function.selector) for function in functions}
    return {erc20.TRANSFER.selector, erc20.BALANCE_OF.selector} <= selectors
