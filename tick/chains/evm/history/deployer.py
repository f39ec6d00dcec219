"""The wallet behind a transaction, which need not be the one that sent it."""

from tick.chains.evm.identify import is_wallet_code
from tick.chains.evm.rpc.abi import Event
from tick.chains.evm.rpc.node import EvmNode
from tick.chains.evm.rpc.records import Receipt
from tick.domain.unread import UnreadableError

# ERC-4337, versions 0.6 to 0.9. Bundlers send other people's operations to these.
_ENTRY_POINTS = {
    "0x5ff137d4b0fdcd49dca30c7cf57e578a026d2789",
    "0x0000000071727de22e5e9d8baf0edac6f37da032",
    "0x4337084d9e255ff0702461cf8895ce9e3b5ff108",
    "0x433709009b8330fda32311df1c2afa402ed8d009",
}
_OPERATION = Event(
    "UserOperationEvent(bytes32 indexed,address indexed,address indexed,"
    "uint256,bool,uint256,uint256)"
)


async def deployer_in(receipt: Receipt, token: str, node: EvmNode) -> str:
    """Return the wallet that deployed the token, which need not be the transaction's sender."""
    start = next((place for place, log in enumerate(receipt.logs) if log.address == token), 0)
    # An operation's event follows all the logs that it caused.
    for log in receipt.logs[start:]:
        if log.address in _ENTRY_POINTS and (fields := _OPERATION.fields(log)):
            return str(fields[1])
    if receipt.to in _ENTRY_POINTS:
        raise UnreadableError(
            "a bundler sent the launch, and the RPC node does not show for whom",
            "The operator can name an archive node.",
        )
    if receipt.to and (code := await node.code(receipt.to, "latest")) and is_wallet_code(code):
        # A sponsor sent it to an EIP-7702 wallet.
        return receipt.to
    return receipt.sender
