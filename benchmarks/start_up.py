"""How long `tick check` takes to send its first request."""

import json
import time
from collections.abc import AsyncIterator
from statistics import median

from benchmarks.chains import Chains, helius_config
from benchmarks.row import Row, require
from benchmarks.servers import configured, python
from tests.sandbox.relay import Relay
from tick.sandbox.loopback import serve

_ROUNDS = 5
# From the launch too, and without the interpreter's exit.
_IMPORT = "import anthropic, sys, time; print(time.time() - float(sys.argv[1]))"


async def start_up(chains: Chains) -> AsyncIterator[Row]:
    arrivals: list[float] = []

    async def note(_: bytes) -> None:
        arrivals.append(time.perf_counter())

    for family, node, config_at, token in (
        ("Solana", chains.helius(0).url, helius_config, chains.solana_token),
        ("EVM", chains.evm_url(0), chains.evm_config, chains.evm_token),
    ):
        own, sdk = [], []
        origin, path = node.rsplit("/", 1)
        with (
            serve(Relay(origin, note).app) as url,
            configured(config_at(f"{url}/{path}")) as environment,
        ):
            for _ in range(_ROUNDS):
                started = time.perf_counter()
                printed = await python(environment, "-m", "tick", "check", "--json", token)
                require(json.loads(printed)["stamp"] == "LOOKS OK", "a plain token did not pass")
                own.append(min(at for at in arrivals if at > started) - started)
                sdk.append(float(await python(environment, "-c", _IMPORT, str(time.time()))))
        ratio = median(own) / median(sdk)
        yield Row(
            f"`tick check`, launch to first request, {family}",
            "under half of `import anthropic`",
            f"{ratio:.2f}: {median(own) * 1000:,.0f} ms against {median(sdk) * 1000:,.0f} ms",
            ratio < 1 / 2,
        )
