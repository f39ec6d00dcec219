"""Scores Tick's checks on powers against execution, on tokens launched with a pool and holders.

    python -m evals.powers FOLDER [NAME]... [--sample N] [--faults]

FOLDER holds each token as NAME.json, with its `abi` and its creation code as `bytecode`. Each is
checked while owned, and again after its owner renounces. What execution showed is kept in
FOLDER/.truth, until the token or the way of finding it changes.
"""

import argparse
import asyncio
import gc
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any

import httpx
import psutil

from evals.faults.virtual_time import VirtualLoop
from evals.powers.launch import Launch, LaunchError, launch, renounce, state_changing, undone
from evals.powers.score import Case, report
from evals.powers.truth import powers_shown
from tick.config.settings import load_settings
from tick.domain.result import ToolResult
from tick.sandbox.evm.chain import LocalEvm
from tick.sandbox.evm.toolchain import fingerprint
from tick.server.app import GC_THRESHOLD
from tick.tools.toolbox import Toolbox

_PLAIN = {"transfer", "transferFrom", "approve", "increaseAllowance", "decreaseAllowance"}
_METHOD = [Path(__file__).with_name(name).read_text("utf-8") for name in ("launch.py", "truth.py")]


def cases_of(chain: LocalEvm, file: Path) -> Iterator[Case]:
    text = file.read_text("utf-8")
    built = json.loads(text)
    abi = built["abi"]
    is_plain = {entry["name"] for entry in state_changing(abi)} <= _PLAIN
    with undone(chain):
        launched = launch(chain, abi, built["bytecode"])
        for state in "owned", "renounced":
            if state == "renounced" and not renounce(chain, launched):
                break
            kept = file.parent / ".truth" / f"{fingerprint(text, state, *_METHOD)}.json"
            shown = _truth(chain, abi, launched, kept)
            started = _processor_seconds()
            result = check(chain, launched.token)
            seconds = _processor_seconds() - started if state == "owned" else None
            yield Case(f"{file.stem} {state}", shown, result, seconds, is_plain)


def _truth(chain: LocalEvm, abi: list[Any], launched: Launch, kept: Path) -> dict[str, str]:
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps(powers_shown(chain, abi, launched)), "utf-8")
    return dict(json.loads(kept.read_bytes()))


def check(chain: LocalEvm, token: str, **fields: Any) -> ToolResult:
    """Run `token_risk` in simulated time, so that the machine's load changes no verdict."""
    settings = load_settings({"builtin": False, "chains": {"sandbox": chain.config | fields}})
    with httpx.Client(trust_env=False, timeout=60) as node:

        def forward(request: httpx.Request) -> httpx.Response:
            headers = {"content-type": "application/json"}
            reply = node.post(chain.url, content=request.content, headers=headers)
            return httpx.Response(reply.status_code, content=reply.content)

        async def run() -> ToolResult:
            async with Toolbox(settings, httpx.MockTransport(forward)) as toolbox:
                return await toolbox.run("token_risk", {"address": token, "chain": "sandbox"})

        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            return runner.run(run())


def _processor_seconds() -> float:
    """Return the time used so far by this process and its children: the node and any workers."""
    total, own = 0.0, psutil.Process()
    for process in own, *own.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description="Scores the checks on powers.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="only these tokens")
    parser.add_argument("--sample", type=int, help="only this many, the same each time")
    parser.add_argument("--faults", action="store_true", help="list each disagreement")
    options = parser.parse_args()
    files = [options.folder / f"{name}.json" for name in options.names]
    files = files or sorted(options.folder.glob("*.json"))
    if not files or not all(file.is_file() for file in files):
        parser.error(f"{options.folder} does not hold the tokens, each as NAME.json")
    if options.sample:
        files = Random(0).sample(files, min(options.sample, len(files)))
    cases: list[Case] = []
    skipped: Counter[str] = Counter()
    with LocalEvm() as chain:
        # The first check imports Tick, which is no token's cost.
        check(chain, chain.stablecoin)
        # A server collects its garbage in this way.
        gc.freeze()
        gc.set_threshold(GC_THRESHOLD)
        for file in files:
            try:
                for case in cases_of(chain, file):
                    cases.append(case)
                    for fault in case.faults() if options.faults else ():
                        print(fault, flush=True)
            except LaunchError as error:
                skipped[str(error)] += 1
    print(
        f"\n{len(files) - skipped.total()} tokens, {len(cases)} cases. Skipped: {dict(skipped)}\n"
    )
    print(*report(cases) if cases else (), sep="\n")


if __name__ == "__main__":
    main()
