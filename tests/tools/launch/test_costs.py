"""What a check of a plain token asks of its node."""

import pytest

from tests.sandbox import launches
from tests.sandbox.solana.chain import SolanaSandbox
from tests.sandbox.solana.plans import UNLIMITED
from tests.support.environment import local_settings
from tick.sandbox.solana.builder import SolanaLaunchBuilder
from tick.tools.toolbox import Toolbox

pytestmark = pytest.mark.anyio


async def test_a_further_token_takes_one_simulation_and_no_new_price_of_sol():
    with SolanaSandbox() as sandbox:
        builder, endpoint = SolanaLaunchBuilder(sandbox), sandbox.endpoint(UNLIMITED)
        tokens = [launches.organic(builder) for _ in range(2)]
        settings = local_settings({"chains": {"solana": {"rpc_url": endpoint.url}}})
        async with Toolbox(settings) as toolbox:
            for token in tokens:
                endpoint.requests.clear()
                result = await toolbox.run("token_risk", {"address": token})
    assert result.stamp == "LOOKS OK"
    assert "volume_usd" in result.figures
    assert endpoint.requests["simulateTransaction"] == 1
    assert endpoint.requests["getTokenLargestAccounts"] == 1
