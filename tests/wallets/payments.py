"""Both sandboxes as places to make payments, each with the configuration that reads it."""

from dataclasses import dataclass, field

from tests.sandbox.evm.payments import EvmPayments
from tests.sandbox.solana.payments import SolanaPayments
from tests.sandbox.solana.plans import HELIUS_FREE_UNPACED, PLAIN_NODE
from tests.support.environment import local_settings, run_tool
from tests.support.evm import evm_config, evm_sandbox
from tests.support.isolation import per_file
from tests.support.solana import helius_config, solana_builder, solana_sandbox
from tests.support.wording import assert_no_literals, assert_well_formed
from tick.sources.deadline import Deadline
from tick.tools.toolbox import Toolbox
from tick.tools.wallet.activity import read_activity
from tick.tools.wallet.drain_and_poisoning import read_history_facts
from tick.tools.wallet.locate import locate_wallet
from tick.tools.wallet.rules.drain_check import check_drain
from tick.tools.wallet.rules.poisoning_check import check_poisoning

CHAINS_AND_PLANS = ["evm", "solana", "helius"]


@dataclass
class ChainFixture:
    builder: object
    config: dict
    variables: dict = field(default_factory=dict)

    async def run(self, tool, address, http=None, **arguments):
        arguments = {"address": address, **arguments}
        result = await run_tool(self.config, tool, arguments, http, **self.variables)
        assert_well_formed(result)
        return result

    async def activity(self, wallet, http=None, seconds=None):
        async with self._toolbox(http) as box:
            deadline = Deadline.after(20)
            [found] = (await locate_wallet(box.chains, wallet, None, deadline)).wallets
            return await read_activity(found, deadline, seconds)

    async def misuse(self, address, http=None):
        """The poisoning and drain checks."""
        async with self._toolbox(http) as box:
            deadline = Deadline.after(20)
            [wallet] = (await locate_wallet(box.chains, address, None, deadline)).wallets
            misuse = await read_history_facts(box.chains, box.sources, wallet, deadline)
        checks = check_poisoning(misuse.poisoning), check_drain(misuse.drain)
        assert_no_literals(check.template for check in checks)
        return checks

    def _toolbox(self, http):
        return Toolbox(local_settings(self.config, **self.variables), http)


@per_file
def _solana_payments():
    return SolanaPayments(solana_sandbox(), solana_builder())


@per_file
def _evm_payments():
    return EvmPayments(evm_sandbox())


def fixture_for(name):
    return ChainFixture(_evm_payments(), evm_config()) if name == "evm" else _solana_fixture(name)


@per_file
def _solana_fixture(name):
    endpoint = solana_sandbox().endpoint(HELIUS_FREE_UNPACED if name == "helius" else PLAIN_NODE)
    if name == "helius":
        return ChainFixture(_solana_payments(), helius_config(endpoint), {"helius_api_key": "key"})
    return ChainFixture(_solana_payments(), {"chains": {"solana": {"rpc_url": endpoint.url}}})
