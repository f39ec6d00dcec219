"""Which slots evmole sees each function write."""

import json
import subprocess
import sys

# evmole runs in a subprocess, as some code keeps it busy for minutes while it holds the GIL.
_EVMOLE_SCRIPT = """
import json, sys, evmole
info = evmole.contract_info(sys.stdin.buffer.read(), selectors=True, arguments=True, storage=True)
json.dump([(selector, each.slot) for each in info.storage for selector in each.writes], sys.stdout)
"""
_EVMOLE_SECONDS = 3


def _evmole_writes(code: bytes) -> list[tuple[int, int]] | None:
    """Return the (selector, slot) writes that evmole finds, or None if it cannot read the code."""
    command = [sys.executable, "-P", "-c", _EVMOLE_SCRIPT]
    try:
        run = subprocess.run(
            command, input=code, capture_output=True, timeout=_EVMOLE_SECONDS, check=True
        )
    except (subprocess.SubprocessError, OSError):
        return None
    return [(int(selector, 16), int(slot, 16)) for selector, slot in json.loads(run.stdout)]
