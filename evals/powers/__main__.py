"""Scores Tick's checks on powers against labelled bytecode.

    python -m evals.powers FOLDER [--misses]

FOLDER holds each token's deployed code as NAME.hex, and labels.json, which maps each NAME to the
powers that its code gives: any of mint, seize, restrict, upgrade and tax. Each is planted on a
local chain with no state, and a check that finds anything counts as a positive.
"""

import argparse
import asyncio
import json
from collections import Counter
from pathlib import Path

from tests.sandbox.evm.chain import EvmSandbox
from tick.config.settings import load_settings
from tick.tools.toolbox import Toolbox

POWERS = ("mint", "seize", "restrict", "upgrade", "tax")


async def found_in(folder: Path, names: list[str]) -> dict[str, set[str]]:
    found = {}
    with EvmSandbox() as sandbox:
        settings = load_settings({"builtin": False, "chains": {"sandbox": sandbox.config}})
        async with Toolbox(settings) as toolbox:
            for name in names:
                address = sandbox.new_wallet(0)
                code = (folder / f"{name}.hex").read_text("ascii").strip().removeprefix("0x")
                sandbox.rpc("anvil_setCode", address, f"0x{code}")
                sandbox.rpc("evm_mine")
                result = await toolbox.run("token_risk", {"address": address})
                found[name] = {check.id for check in result.checks if check.status == "found"}
                if any(each.id == "mint" and each.status == "unknown" for each in result.checks):
                    print(f"{name} was not read in time or at all, and counts as nothing found")
    return found


def table(labels: dict[str, list[str]], found: dict[str, set[str]]) -> list[str]:
    counts = {
        power: Counter((power in labels[name], power in found[name]) for name in labels)
        for power in POWERS
    }
    lines = [f"{len(labels)} tokens", "power     right false missed precision recall    F1"]
    for power, count in (counts | {"all": sum(counts.values(), Counter())}).items():
        right, false, missed = count[True, True], count[False, True], count[True, False]
        ratios = (
            (right, right + false),
            (right, right + missed),
            (2 * right, 2 * right + false + missed),
        )
        precision, recall, f1 = (f"{part / whole:.3f}" if whole else "-" for part, whole in ratios)
        lines.append(f"{power:9} {right:5} {false:5} {missed:6} {precision:>9} {recall:>6} {f1:>5}")
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description="Scores the checks on powers.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="list each wrong answer")
    options = parser.parse_args()
    labels = json.loads((options.folder / "labels.json").read_text("utf-8"))
    if unknown := {power for powers in labels.values() for power in powers} - {*POWERS}:
        parser.error(f"labels.json names powers that Tick does not check: {sorted(unknown)}")
    found = asyncio.run(found_in(options.folder, list(labels)))
    print(*table(labels, found), sep="\n")
    for name in labels if options.misses else ():
        for power in sorted((found[name] & {*POWERS}) ^ {*labels[name]}):
            print(name, power, "missed" if power in labels[name] else "false")


if __name__ == "__main__":
    main()
